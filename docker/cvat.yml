# Adds herdmask to CVAT's own docker-compose.yml. docs/containers.md has the steps.
services:
  herdmask:
    image: herdmask
    pull_policy: never
    restart: unless-stopped
    init: true
    environment:
      HERDMASK_PASSWORD: ${HERDMASK_PASSWORD:-}
    networks: [cvat]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["herdmask:/data"]

  cvat_server: &calls_herdmask
    environment:
      CVAT_SERVERLESS: 1
      CVAT_NUCLIO_HOST: herdmask
      CVAT_NUCLIO_PORT: 9090
      CVAT_NUCLIO_INVOKE_METHOD: dashboard
  cvat_worker_annotation: *calls_herdmask

volumes:
  herdmask:
