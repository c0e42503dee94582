"""How the managed server is configured: loopback only, and silent towards the outside."""

from collections.abc import Mapping

from crewmind_graph.browser import style_command

JVM_FLAGS = (
    "-Xms256m",
    # The heap grows with what is live, not to its limit, and freed native memory goes back to the system.
    *("-XX:+UseParallelGC", "-XX:GCTimeRatio=9", "-XX:MaxNewSize=192m", "-XX:TrimNativeHeapInterval=20000"),
    *("-XX:MinHeapFreeRatio=15", "-XX:MaxHeapFreeRatio=35"),
    # Less inlining halves the time that the compiler takes to warm up, and queries end up no slower.
    *("-XX:FreqInlineSize=100", "-XX:MaxInlineLevel=7", "-XX:InlineSmallCode=1000"),
    "-XX:+UseCompactObjectHeaders",
    *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseTransparentHugePages"),  # Only Linux knows the latter.
    "-XX:+ExitOnOutOfMemoryError",
    "-Dfile.encoding=UTF-8",
    "--add-modules=jdk.incubator.vector",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Djdk.nio.maxCachedBufferSize=1024",
    "-Dlog4j2.disable.jmx=true",
)


def neo4j_conf(bolt_port: int, http_port: int, page_cache: str, overrides: Mapping[str, str]) -> str:
    settings = {
        "dbms.usage_report.enabled": "false",
        "server.fleet_discovery.enabled": "false",
        "dbms.fleet_manager.enabled": "false",
        "client.allow_telemetry": "false",
        # Browser calls outside hosts whatever the line above says; only this policy stops it.
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
            f"connect-src 'self' ws://127.0.0.1:{bolt_port} http://127.0.0.1:*"  # The guide is on Crewmind's port.
        ),
        "browser.remote_content_hostname_whitelist": "127.0.0.1",
        "browser.post_connect_cmd": style_command(),
        "server.default_listen_address": "127.0.0.1",
        "server.default_advertised_address": "127.0.0.1",
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f":{bolt_port}",
        "server.bolt.advertised_address": f":{bolt_port}",
        # On loopback a dead peer is seen at once, and the driver would set a timer for every few bytes that it reads.
        "server.bolt.connection_keep_alive_for_requests": "OFF",
        "server.http.enabled": "true",
        "server.http.listen_address": f":{http_port}",
        "server.http.advertised_address": f":{http_port}",
        "dbms.security.auth_enabled": "true",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "server.memory.pagecache.size": page_cache,
        # Planning a query takes as long as a hundred runs of it. Neo4j would plan each again for every size of its
        # lists, and once more to compile its expressions, which the Community edition cannot do.
        "internal.cypher.use_parameter_size": "false",
        "internal.cypher.expression_engine": "INTERPRETED",
        # Each commit leaves a segment that every search must visit, and by default 50 gather before they are merged.
        "internal.dbms.index.vector.standard_merge_factor": "10",
        "internal.dbms.index.lucene.max_merge": "128",  # MB. A larger merge takes a core and gigabytes for minutes.
        "internal.dbms.bolt.streaming_flush_threshold": "65536",  # A recall's hits travel in one write.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",  # Old logs would keep erased text for days.
        "db.tx_log.rotation.size": "16m",  # Only a full file is dropped, and at 256 MB it would double a small store.
        "db.checkpoint.interval.time": "1m",  # Bounds recovery after a crash.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",  # A stop takes one second, not ten.
    }
    return "".join(f"{key}={value}\n" for key, value in {**settings, **overrides}.items())
