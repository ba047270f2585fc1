# docker compose -f docker/compose.yaml up cpu      (or cuda, or rocm)
# It prints a link with a token. The port is open to this machine alone, and work is kept in the volume.
name: ripple

x-lab: &lab
  ports: ["127.0.0.1:${RIPPLE_PORT:-8888}:8888"]
  volumes: ["work:/home/student"]
  shm_size: 1gb # ranks talk through shared memory

services:
  cpu:
    <<: *lab
    image: ripple:cpu
    pull_policy: build
    build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  cuda:
    <<: *lab
    profiles: [cuda]
    image: ripple:cuda
    pull_policy: build
    build: { context: .., dockerfile: docker/Dockerfile, target: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
  rocm:
    <<: *lab
    profiles: [rocm]
    image: ripple:rocm
    pull_policy: build
    build: { context: .., dockerfile: docker/Dockerfile, target: rocm }
    devices: [/dev/kfd, /dev/dri]
    group_add: ["${RENDER_GID:-video}"] # the group that owns /dev/kfd on the host

volumes:
  work:
