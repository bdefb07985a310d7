# Writes OUTPUT, a source file that holds each of FILES.
set(source "#include \"annotator/page_files.h\"\n\n")
string(APPEND source "std::string_view herdmask::annotator::page_file(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND source "  if (name == \"${name}\") return R\"page_file(${text})page_file\";\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  return {};\n}\n")
