FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 \
    RESONANCE_DATA_DIR=/data \
    RESONANCE_CACHE_DIR=/opt/models \
    HF_HOME=/opt/models/huggingface

RUN useradd --uid 10001 --create-home resonance \
    && install -d -o resonance -g resonance -m 700 /data /opt/models

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[opentelemetry,personal-data]'

USER resonance
WORKDIR /home/resonance

# The default models go into the image, so that a container starts without the network.
RUN python -m resonance_worker.service models

EXPOSE 7380
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD python -m resonance_worker.service health || exit 1
CMD ["resonance", "--help"]
