# Runs the herdmask of docker-compose.yml or docker/cvat.yml on a GPU. Build herdmask:cuda first.
services:
  herdmask:
    image: herdmask:cuda
    pull_policy: never
    build: !reset null
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
