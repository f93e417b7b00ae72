package dev.steppe.agent.hooks.artifact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.steppe.agent.testing.TestAssignments;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.agent.workspace.TaskDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.job.Artifact;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class ArtifactFetcherTest {
    private static final String HELLO_MD5 = "5d41402abc4b2a76b9719d911017c592";

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private ArtifactSettings limits = new ArtifactSettings(1, 200, Duration.ofMinutes(1));
    private Map<String, String> agentEnvironment = Map.of();
    private HttpServer server;
    private Path served;
    private TaskDirectory task;

    @TempDir
    Path home;

    @BeforeEach
    void start() throws IOException {
        served = Files.createDirectory(home.resolve("served"));
        AllocationDirectory allocation = new AllocationDirectory(home.resolve("allocation"));
        allocation.create(List.of("main", "other"));
        task = allocation.task("main");
        server = serve();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private HttpServer serve() throws IOException {
        HttpServer started = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        started.createContext("/", this::answer);
        started.start();
        return started;
    }

    private void answer(HttpExchange exchange) throws IOException {
        URI uri = exchange.getRequestURI();
        requests.add(uri + " " + exchange.getRequestHeaders().get("Authorization")
                + exchange.getRequestHeaders().get("X-Key"));
        Path file = served.resolve(uri.getPath().substring(1));
        if (uri.getPath().equals("/stall")) {
            exchange.sendResponseHeaders(200, 10);
            return;
        }
        try (exchange) {
            if (uri.getPath().equals("/moved")) {
                exchange.getResponseHeaders().add("Location", uri.getQuery());
                exchange.sendResponseHeaders(302, -1);
            } else if (Files.isRegularFile(file)) {
                exchange.sendResponseHeaders(200, 0);
                Files.copy(file, exchange.getResponseBody());
            } else {
                exchange.sendResponseHeaders(404, -1);
            }
        }
    }

    private String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + path;
    }

    private void fetch(String source, String fields) throws Exception {
        ObjectNode json = TestAssignments.object("'RelativeDest': 'local/'")
                .put("GetterSource", source)
                .setAll(TestAssignments.object(fields));
        new ArtifactFetcher(limits, agentEnvironment)
                .fetch(
                        JsonInput.read(Json.bytes(json), Artifact.class),
                        new TaskEnvironment(Map.of("V", "1"), Map.of()),
                        task);
    }

    /** An entry is {@code name=content}, {@code name->target} for a link, or {@code name=>target} for a hard link. */
    private String tar(String name, String compression, String... entries) throws IOException {
        try (OutputStream file = Files.newOutputStream(served.resolve(name));
                TarArchiveOutputStream tar = new TarArchiveOutputStream(
                        new CompressorStreamFactory().createCompressorOutputStream(compression, file))) {
            for (String text : entries) {
                String[] parts = text.split("->|=>|=", 2);
                byte kind = text.contains("->")
                        ? TarConstants.LF_SYMLINK
                        : text.contains("=>") ? TarConstants.LF_LINK : TarConstants.LF_NORMAL;
                byte[] content =
                        kind == TarConstants.LF_NORMAL ? parts[1].getBytes(StandardCharsets.UTF_8) : new byte[0];
                TarArchiveEntry entry = new TarArchiveEntry(parts[0], kind, true);
                entry.setLinkName(content.length == 0 ? parts[1] : "");
                entry.setSize(content.length);
                entry.setMode(04755);
                tar.putArchiveEntry(entry);
                tar.write(content);
                tar.closeArchiveEntry();
            }
        }
        return url(name);
    }

    @Test
    void writesNothingUnlessTheChecksumMatches() throws Exception {
        Files.writeString(served.resolve("a1.txt"), "hello");
        assertThatThrownBy(() -> fetch(url("a1.txt?checksum=md5:" + "0".repeat(32)), ""))
                .hasMessageContaining("checksums did not match");
        assertThat(task.local()).isEmptyDirectory();
        fetch(url("a${V}.txt?sig=a%2Fb"), "'GetterOptions': {'checksum': 'md5:" + HELLO_MD5 + "', 'x': 'y'}");
        assertThat(task.local().resolve("a1.txt")).hasContent("hello");
        assertThat(requests.getLast()).startsWith("/a1.txt?sig=a%2Fb&x=y ");
        assertThat(task.allocation().root()).isDirectoryNotContaining("glob:**/.steppe-*");
    }

    @ParameterizedTest
    @CsvSource({"a.tar.gz,gz", "a.tbz2,bzip2", "a.tar.xz,xz", "a.tar.zst,zstd"})
    void unpacksWithModesAndInnerLinksButNoSetuid(String name, String compression) throws Exception {
        fetch(
                tar(name, compression, "./bin/run=x", "lib/run->../bin/run", "copy=>bin/run"),
                "'RelativeDest': 'local/app'");
        assertThat(task.local().resolve("app/lib/run")).isSymbolicLink().hasContent("x");
        assertThat(task.local().resolve("app/copy")).hasContent("x");
        assertThat((Integer) Files.getAttribute(task.local().resolve("app/bin/run"), "unix:mode") & 07777)
                .isEqualTo(0755);
    }

    @Test
    void takesASubdirectoryASingleFileOrTheArchiveItself() throws Exception {
        String archive = tar("a.tgz", "gz", "app-1/bin/run=x", "README=y");
        fetch(archive + "//*/bin", "");
        fetch(archive, "'GetterOptions': {'archive': 'false'}");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(served.resolve("one.txt.gz")))) {
            out.write('z');
        }
        fetch(url("one.txt.gz"), "");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(served.resolve("download")))) {
            zip.putNextEntry(new ZipEntry("tool"));
            zip.write('t');
        }
        fetch(url("download?archive=zip"), "'GetterMode': 'file', 'RelativeDest': 'local/named'");
        assertThat(task.local().toFile().list()).containsExactlyInAnyOrder("run", "a.tgz", "one.txt", "named");
        assertThat(task.local().resolve("one.txt")).hasContent("z");
        assertThat(task.local().resolve("named")).hasContent("t");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../../other/x=1",
                "HOME/x=1",
                "l->HOME",
                "l->/usr/..HOME",
                "l->../../other",
                "l->../..",
                "up->.. l->up/..",
                "up->.. up/l->..",
                "l=>../../other/x"
            })
    void refusesEntriesAndLinksThatLeaveTheTask(String entries) throws IOException {
        String archive =
                tar("a.tgz", "gz", entries.replace("HOME", home.toString()).split(" ", -1));
        assertThatThrownBy(() -> fetch(archive, "")).hasMessageContaining("escapes");
        assertThat(home.resolve("x")).doesNotExist();
        assertThat(task.allocation().task("other").root().resolve("x")).doesNotExist();
    }

    @Test
    void stopsAtTheNodesLimits() throws IOException {
        String bomb = tar("bomb.tgz", "gz", "big=" + "0".repeat(2 << 20));
        assertThatThrownBy(() -> fetch(bomb, "")).hasMessageContaining("limit of 1 MB");
        assertThat(task.local()).isEmptyDirectory();
        String many = tar("many.tgz", "gz", Collections.nCopies(201, "f=1").toArray(String[]::new));
        assertThatThrownBy(() -> fetch(many, "")).hasMessageContaining("limit of 200 entries");
        limits = new ArtifactSettings(1, 1, Duration.ofMillis(300));
        assertThatThrownBy(() -> fetch(url("stall"), "")).hasMessageContaining("timed out");
    }

    @Test
    void sendsCredentialsOnlyToTheServerThatTheJobNamesAndNeverShowsThem() throws Exception {
        Files.writeString(served.resolve("f"), "x");
        HttpServer second = serve();
        try {
            String source = url("moved?http://127.0.0.1:" + second.getAddress().getPort() + "/f")
                    .replaceFirst("//", "//ada:p%2Fw@");
            fetch(source, "'GetterHeaders': {'X-Key': 'k${V}'}");
            assertThat(requests.getFirst()).endsWith("[Basic YWRhOnAvdw==][k1]");
            assertThat(requests.getLast()).isEqualTo("/f nullnull");
        } finally {
            second.stop(0);
        }
        assertThatThrownBy(() -> fetch(url("none?token=hunter2").replaceFirst("//", "//ada:hunter2@"), ""))
                .hasMessageContaining("404")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void neverReadsTheNodesOwnFiles() throws IOException {
        Path file = Files.writeString(home.resolve("private"), "x");
        for (String source :
                List.of("" + file, "file://" + file, "git::file://" + home, "git::" + home, "file::" + url("f"))) {
            assertThatThrownBy(() -> fetch(source, "")).hasMessageContaining("only http, https, git and s3");
        }
        assertThatThrownBy(() -> fetch(url("moved?file://" + file), "")).hasMessageContaining("redirects");
    }

    @Test
    void clonesARepositoryAtARef() throws Exception {
        String script =
                "git init -q r && cd r && mkdir sub && echo one > sub/f && git add . && git commit -qm 1 && git tag v1"
                        + " && echo two > sub/f && git commit -qam 2 && git update-server-info";
        ProcessBuilder make = new ProcessBuilder(
                "sh", "-c", script.replace("git commit", "git -c user.name=t -c user.email=t@localhost commit"));
        assertThat(make.directory(served.toFile()).start().waitFor()).isZero();
        fetch("git::" + url("r/.git"), "'RelativeDest': 'local/head'");
        fetch("git::" + url("r/.git//sub?ref=v1"), "'RelativeDest': 'local/old'");
        assertThat(task.local().resolve("head/sub/f")).hasContent("two");
        assertThat(task.local().resolve("old/f")).hasContent("one");
        assertThatThrownBy(() -> fetch("git::" + url("r/.git?ref=v9"), "")).hasMessageContaining("git checkout failed");
    }

    @ParameterizedTest
    @CsvSource({
        "github.com/a/b/sub?ref=v1, https://github.com/a/b, sub",
        "git::git@example.test:a/b.git//sub, ssh://git@example.test/a/b.git, sub"
    })
    void understandsShortFormsOfGitAddresses(String text, URI url, String subdirectory) throws IOException {
        assertThat(ParsedArtifactUrl.parse(text, Map.of()))
                .extracting(ParsedArtifactUrl::git, ParsedArtifactUrl::url, ParsedArtifactUrl::subdirectory)
                .containsExactly(true, url, subdirectory);
    }

    @Test
    void keepsTheModesOfDirectoriesAndAllTimesButLeavesTheTasksOwnDirectoriesOpen() throws Exception {
        FileTime time = FileTime.from(Instant.ofEpochSecond(1_600_000_000));
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(Files.newOutputStream(served.resolve("a.tar")))) {
            for (String text : List.of("./ 700", "local/ 700", "spool/ 1777", "keys/ 500", "keys/k 400")) {
                String[] parts = text.split(" ", 2);
                TarArchiveEntry entry = new TarArchiveEntry(parts[0]);
                entry.setMode(Integer.parseInt(parts[1], 8));
                entry.setLastModifiedTime(time);
                tar.putArchiveEntry(entry);
                tar.closeArchiveEntry();
            }
        }
        fetch(url("a.tar"), "'RelativeDest': '.'");
        for (var expected : Map.of(".", 01777, "local", 0777, "spool", 0777, "keys", 0700, "keys/k", 0400)
                .entrySet()) {
            assertThat((Integer) Files.getAttribute(task.root().resolve(expected.getKey()), "unix:mode") & 07777)
                    .as(expected.getKey())
                    .isEqualTo(expected.getValue());
        }
        assertThat(Files.getLastModifiedTime(task.root().resolve("keys"))).isEqualTo(time);
        assertThat(Files.getLastModifiedTime(task.root().resolve("keys/k"))).isEqualTo(time);
    }

    @Test
    void unpacksALinkToASystemProgramButNeverGoesThroughIt() throws Exception {
        fetch(
                tar(
                        "a.tgz",
                        "gz",
                        "bin/python->/usr/bin/python3",
                        "l->/opt/steppe-none",
                        "r->/opt/steppe-none",
                        "r=own"),
                "");
        assertThat(Files.readSymbolicLink(task.local().resolve("bin/python"))).hasToString("/usr/bin/python3");
        assertThat(task.local().resolve("r")).hasContent("own");
        for (String entry : List.of("l/x=1", "copy=>bin/python")) {
            String archive = tar("b.tgz", "gz", entry);
            assertThatThrownBy(() -> fetch(archive, "")).hasMessageContaining("escapes");
        }
        assertThat(Path.of("/opt/steppe-none")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SUM",
                "BAD  mac/tool|SUM *./v1/tool|BAD  other",
                "# note|MD5 (tool) = SUM",
                "BAD  mytool|SUM  dist/tool\r"
            })
    void takesTheChecksumFromAPublishedFile(String list) throws Exception {
        Files.writeString(Files.createDirectory(served.resolve("v1")).resolve("tool"), "hello");
        String option = "'GetterOptions': {'checksum': 'file:" + url("SUMS") + "'}";
        String lines = list.replace('|', '\n');
        Files.writeString(
                served.resolve("SUMS"), lines.replace("SUM", "0".repeat(32)).replace("BAD", HELLO_MD5));
        assertThatThrownBy(() -> fetch(url("v1/tool"), option)).hasMessageContaining("checksums did not match");
        Files.writeString(served.resolve("SUMS"), HELLO_MD5 + "  other");
        assertThatThrownBy(() -> fetch(url("v1/tool"), option)).hasMessageContaining("no checksum for \"tool\"");
        assertThat(task.local()).isEmptyDirectory();
        Files.writeString(
                served.resolve("SUMS"), lines.replace("SUM", HELLO_MD5).replace("BAD", "0".repeat(32)));
        fetch(url("v1/tool"), option);
        assertThat(task.local().resolve("tool")).hasContent("hello");
    }

    @Test
    void readsAChecksumFileAsWindowsSavesItOrNamesItsEncoding() throws Exception {
        Files.writeString(served.resolve("tool"), "hello");
        String option = "'GetterOptions': {'checksum': 'file:" + url("SUMS") + "'}";
        String lines = "# Tromsø\r\n" + HELLO_MD5 + "  tool\r\n";
        Files.writeString(served.resolve("SUMS"), lines, StandardCharsets.ISO_8859_1);
        assertThatThrownBy(() -> fetch(url("tool"), option)).hasMessageContaining("not UTF-8");
        Files.writeString(served.resolve("SUMS"), lines, StandardCharsets.UTF_16);
        fetch(url("tool"), option);
        assertThat(task.local().resolve("tool")).hasContent("hello");
    }

    @Test
    void goesThroughTheAgentsProxyWithItsPassword() throws Exception {
        try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "ada:hunter2@127.0.0.1:" + proxy.getLocalPort();
            agentEnvironment = Map.of("http_proxy", address, "HTTPS_PROXY", "http://" + address);
            for (String expected : List.of("http GET http://files.invalid/f", "https CONNECT files.invalid:443")) {
                FutureTask<List<String>> seen = new FutureTask<>(() -> {
                    try (Socket socket = proxy.accept()) {
                        List<String> head = new BufferedReader(
                                        new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
                                .lines()
                                .takeWhile(line -> !line.isEmpty())
                                .toList();
                        socket.getOutputStream()
                                .write("HTTP/1.1 418 No\r\nContent-Length: 0\r\n\r\n".getBytes(StandardCharsets.UTF_8));
                        return head;
                    }
                });
                Thread.startVirtualThread(seen);
                String[] parts = expected.split(" ", 2);
                assertThatThrownBy(() -> fetch(parts[0] + "://files.invalid/f", ""))
                        .hasMessageContaining("418")
                        .hasMessageNotContaining("hunter2");
                assertThat(seen.get()).contains(parts[1] + " HTTP/1.1", "Proxy-Authorization: Basic YWRhOmh1bnRlcjI=");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "a.test, , true", "localhost, , false", "127.0.0.2, , false", "[::1], , false", "a.test, *, false",
        "a.test, a.test, false", "b.a.test, a.test, false", "ba.test, a.test, true", "a.test, .a.test, true",
                "b.a.test, *.a.test, false",
        "a.test, a.test:80, false", "a.test:81, a.test:80, true", "10.1.2.3, 10.0.0.0/8, false",
                "11.1.2.3, 10.0.0.0/8, true"
    })
    void leavesTheProxyOutForLoopbackAndWhatNoProxyLists(String host, String exempt, boolean proxied)
            throws IOException {
        var selector = new EnvironmentProxySelector(
                Map.of("HTTP_PROXY", "proxy.test:3128", "no_proxy", "x.test, " + Objects.toString(exempt, "")));
        assertThat(selector.proxyFor(URI.create("http://" + host + "/f")).isPresent())
                .isEqualTo(proxied);
    }
}
