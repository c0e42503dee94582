FROM python:3.13-slim

COPY . /source
RUN pip install --no-cache-dir "/source[otel,s3]" && rm -rf /source /root/.cache \
    && useradd --create-home crewmind && install -d -o crewmind /data /home/crewmind/.cache

USER crewmind
ENV CREWMIND_HOME=/data
EXPOSE 8765
ENTRYPOINT ["crewmind"]
CMD ["serve"]
