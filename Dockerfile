FROM python:3.13-slim
COPY pyproject.toml README.md /src/
COPY itemcf_db /src/itemcf_db
COPY migrations /src/migrations
COPY sql /src/sql
RUN pip install --no-cache-dir /src && useradd --create-home itemcf
USER itemcf
ENTRYPOINT ["itemcf"]
