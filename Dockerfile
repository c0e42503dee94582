FROM python:3.13-slim

# Add sentence-transformers to run models other than the defaults.
ARG EXTRAS=otel,s3

COPY . /source
RUN pip install --no-cache-dir "/source[$EXTRAS]" && rm -rf /source /root/.cache \
    && useradd --create-home crewmind && install -d -o crewmind /data /home/crewmind/.cache

USER crewmind
ENV CREWMIND_HOME=/data
EXPOSE 8765
ENTRYPOINT ["crewmind"]
CMD ["serve"]
