# The app's image. docker-compose.yml gives it a command and a Neo4j.
FROM python:3.14-slim

COPY . /source
RUN pip install --no-cache-dir /source \
    && useradd --create-home careflow \
    && install --directory --owner careflow /workspace

USER careflow
WORKDIR /workspace
