# Set POSTGRES_PASSWORD in a .env file, run `docker compose up -d`, and then:
#   export ITEMCF_DATABASE_URL=postgresql://itemcf@127.0.0.1:5432/itemcf PGPASSWORD=...
services:
  postgres:
    image: postgres:18
    # The role is named as our schema is, so by default your own tables would be made in ours.
    command: ["postgres", "-c", "search_path=public,itemcf"]
    restart: unless-stopped
    environment:
      POSTGRES_USER: itemcf
      POSTGRES_DB: itemcf
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}  # the image refuses to start without one
    ports:
      - "127.0.0.1:${POSTGRES_PORT:-5432}:5432"
    volumes:
      - data:/var/lib/postgresql
    shm_size: 1gb
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=itemcf"]
      interval: 2s
      timeout: 3s
      retries: 30

  worker:
    build: .
    command: ["worker"]
    restart: unless-stopped
    environment:
      ITEMCF_DATABASE_URL: postgresql://itemcf@postgres/itemcf
      ITEMCF_SCHEMA: ${ITEMCF_SCHEMA:-itemcf}
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    depends_on:
      postgres:
        condition: service_healthy

volumes:
  data:
