# Takes the compiler and libraries from the environment of environment.yml: the one that the
# launcher names, or the one whose pip is building a wheel. Include it before project().
if(SKBUILD AND NOT HERDMASK_ENVIRONMENT)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
    OUTPUT_VARIABLE HERDMASK_ENVIRONMENT)
endif()
if(HERDMASK_ENVIRONMENT)
  file(REAL_PATH ${HERDMASK_ENVIRONMENT} environment)
  file(GLOB compiler ${environment}/bin/*-conda-*-g++)
  if(NOT compiler)
    message(FATAL_ERROR "${environment} lacks herdmask's compiler and libraries. Make an "
      "environment from environment.yml, and use its pip: see docs/install.md")
  endif()
  set(CMAKE_CXX_COMPILER ${compiler})
  list(PREPEND CMAKE_PREFIX_PATH ${environment})
  # Flags from the shell could tie a wheel to this processor, or bring in other libraries.
  foreach(name IN ITEMS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH)
    unset(ENV{${name}})
  endforeach()
endif()
