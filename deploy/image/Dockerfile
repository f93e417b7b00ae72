# One image for every service. `./steppe image` lays out its context and builds it.
FROM eclipse-temurin:25-jre

COPY libraries /opt/steppe/lib
COPY bin healthy /opt/steppe/bin/
COPY examples /opt/steppe/examples
COPY deploy /opt/steppe/deploy
COPY lib /opt/steppe/lib

# The heap follows the container's limit.
ENV PATH=/opt/steppe/bin:$PATH \
    STEPPE_BIND=0.0.0.0 \
    STEPPE_JAVA_OPTS=-XX:MaxRAMPercentage=70

RUN steppe warm-up && mkdir -p /var/lib/steppe && chown 10001:10001 /var/lib/steppe

# Only the agent needs root, and its deployment says so.
USER 10001:10001
ENTRYPOINT ["steppe"]
CMD ["--help"]
