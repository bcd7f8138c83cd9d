FROM python:3.13-slim AS build
RUN python -m venv /opt/turing
WORKDIR /source
COPY . .
# As constraints, the pins fix the versions without bringing in the test tools.
RUN /opt/turing/bin/pip install --no-cache-dir --constraint requirements.txt '.[s3,sandbox]'

FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home turing && install -d -o turing -m 700 /data
COPY --from=build /opt/turing /opt/turing
ENV PATH=/opt/turing/bin:$PATH PYTHONUNBUFFERED=1 TURING_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["turing", "up", "--host", "0.0.0.0"]
