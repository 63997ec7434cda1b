FROM python:3.13-slim
COPY pyproject.toml README.md /src/
COPY itemcf_db /src/itemcf_db
RUN pip install --no-cache-dir /src && useradd --create-home itemcf
USER itemcf
ENTRYPOINT ["itemcf"]
