# Label Studio with herdmask as its backend. docs/containers.md has the steps.
services:
  herdmask:
    image: herdmask
    pull_policy: build
    build: .
    restart: unless-stopped
    init: true
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: &token ${LABEL_STUDIO_API_KEY:?put 40 random hex digits in .env}
      HERDMASK_LABEL_STUDIO_PUBLIC_URL: http://localhost:8080
      HERDMASK_PASSWORD: ${HERDMASK_PASSWORD:-}
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["herdmask:/data"]

  label-studio:
    image: heartexlabs/label-studio:1.23.2
    restart: unless-stopped
    depends_on:
      herdmask:
        condition: service_healthy
    # The first start makes this user, with the token that herdmask has.
    command: ["label-studio", "start", "--no-browser", "--enable-legacy-api-token"]
    environment:
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?put an email address in .env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?put a password in .env}
      LABEL_STUDIO_USER_TOKEN: *token
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      # Without both, it refuses a backend on a private network.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]

volumes:
  herdmask:
  label-studio:
