FROM python:3.11-slim-trixie AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/hacal/bin:$PATH
RUN python -m venv /opt/hacal
WORKDIR /source
COPY requirements/ requirements/
# The CPU build of torch goes first. The one on PyPI would bring several gigabytes of CUDA.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu --constraint requirements/base.txt torch \
    && pip install --requirement requirements/base.txt
COPY . .
RUN pip install --no-deps .

FROM python:3.11-slim-trixie
# For `hacal backup` and `hacal restore`. It must be no older than the server in compose.yaml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home hacal \
    && install --directory --owner hacal --mode 700 /data
COPY --from=build /opt/hacal /opt/hacal
ENV PATH=/opt/hacal/bin:$PATH HACAL_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/hacal
VOLUME /data
EXPOSE 8000
CMD ["hacal", "serve", "--host=0.0.0.0"]
