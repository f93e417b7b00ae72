package dev.steppe.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class CheckCommandTest {
    private static final String PLAIN = job("docker", "config", "");
    private static final String ON_QEMU = job("qemu", "config", "");

    private final ScriptedGateway gateway = new ScriptedGateway();

    @TempDir
    Path directory;

    @AfterEach
    void close() {
        gateway.close();
    }

    /** A job with the text on line 2, 4, 7 or 9, as {@code place} says. */
    private static String job(String driver, String place, String text) {
        List<String> gaps = Stream.of("job", "group", "task", "config")
                .map(it -> it.equals(place) ? text : "")
                .toList();
        String required = driver.endsWith("exec") ? "command = \"/bin/true\"" : "image = \"web:1\"";
        return """
            job "web" {
              %s
              group "web" {
                %s
                task "web" {
                  driver = "%s"
                  %s
                  config {
                    %s
                    %s
                  }
                }
              }
            }
            """.formatted(gaps.get(0), gaps.get(1), driver, gaps.get(2), gaps.get(3), required);
    }

    private Path write(String name, String text) throws IOException {
        Path file = directory.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private JsonNode check(String... flags) {
        ScriptedGateway.Result result =
                gateway.run(Stream.concat(Stream.of("check", "-json", directory.toString()), Stream.of(flags))
                        .toArray(String[]::new));
        JsonNode report = Json.MAPPER.readTree(result.out());
        assertThat(result.exit())
                .as(result.err())
                .isEqualTo(report.at("/Summary/Change").asInt() == 0 ? 0 : 1);
        assertThat(gateway.requests).isEmpty();
        return report;
    }

    private static List<String> findings(JsonNode report) {
        return report.at("/Jobs/0/Findings")
                .valueStream()
                .map(it -> "%d %s %s %s"
                        .formatted(it.get("Line").asInt(), text(it, "Kind"), text(it, "Name"), text(it, "Value"))
                        .strip())
                .toList();
    }

    private static String text(JsonNode json, String key) {
        return json.get(key).asString();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '\'', textBlock = """
            docker   | job    | datacenters = ["eu", "dc*"]                 | ready  |
            docker   | job    | datacenters = ["eu"]                        | setup  | 2 agent_setting --datacenter eu
            docker   | job    | namespace = "shop"                          | setup  | 2 namespace shop
            docker   | job    | region = "eu"                               | setup  | 2 server_setting --region eu
            docker   | job    | constraint { attribute = "${meta.rack}", value = "r1" }    | setup | 2 agent_setting --meta rack=r1
            docker   | job    | constraint { attribute = "${meta.rack}", operator = "!=", value = "r1" } | ready |
            docker   | group  | constraint { attribute = "${node.class}", value = "big" }  | setup | 4 agent_setting --node-class big
            docker   | task   | constraint { attribute = "${attr.platform.aws.instance-type}", value = "m5" } | change | 7 unplaceable ${attr.platform.aws.instance-type}
            docker   | job    | constraint { attribute = "${attr.consul.version}", semver = ">= 1.7.0" }   | ready |
            docker   | job    | constraint { attribute = "${attr.consul.server}", value = "true" } | change | 2 unplaceable ${attr.consul.server}
            docker   | group  | migrate { healthy_deadline = "10s" }        | ready  | 4 warning
            docker   | group  | migrate { healthy_deadline = "9s" }         | change | 4 refused
            docker   | group  | volume "v" { type = "host", source = "db" } | setup  | 4 agent_setting --host-volume db=PATH
            docker   | group  | network { port "p" { host_network = "lan" } } | setup | 4 agent_setting --host-network lan=INTERFACE
            docker   | group  | network { mode = "bridge" }                 | ready  |
            exec     | group  | network { mode = "bridge" }                 | setup  | 4 node cni-plugins
            raw_exec | task   |                                             | setup  | 6 agent_setting --raw-exec
            exec     | task   | user = "root"                               | setup  | 7 agent_setting --exec-privileged
            exec     | config | cap_add = ["CAP_SYS_TIME"]                  | setup  | 9 agent_setting --exec-capabilities net_bind_service,sys_time
            docker   | config | volumes = ["local/a:/a", "../alloc/b:/b"]   | ready  |
            docker   | config | volumes = ["/srv:/a"]                       | setup  | 9 agent_setting --docker-volumes
            podman   | config | devices = ["/dev/fuse"]                     | setup  | 9 agent_setting --podman-privileged
            podman   | config | socket = "app"                              | setup  | 9 agent_setting --podman-socket app=unix://PATH
            docker   | config | runtime = "nvidia"                          | ready  |
            docker   | config | runtime = "runsc"                           | setup  | 9 agent_setting --docker-runtimes runc,nvidia,runsc
            docker   | task   | vault { cluster = "eu" }                    | setup  | 7 agent_setting --vault-cluster eu=URL
            docker   | task   | template { destination = "local/a", data = "{{ secret `kv/data/db` }}" } | setup | 7 variable vault/kv/db
            docker   | task   | template { destination = "local/a", data = "{{ pkiCert `pki/issue/web` }}" } | setup | 7 agent_setting --vault-address URL
            docker   | task   | template { destination = "local/a", data = "{{ nomadVar (print `a/` (env `NOMAD_JOB_ID`)) }}" } | setup | 7 variable a/web
            docker   | task   | template { destination = "local/a", data = "{{ key `a` }}{{ keyOrDefault `b` `` }}" } | setup | 7 key a
            qemu     | task   |                                             | change | 6 refused
            docker   | config | imgae = "web:1"                             | change | 9 refused
            docker   | group  | conut = 2                                   | change | 4 unreadable
            docker   | job    | update { max_parallel = -1 }                | change | 2 refused
            docker   | job    | type = "batch", periodic { cron = "61 * * * *" } | change | 2 refused
            docker   | task   | kill_timeout = 30                           | ready  | 7 warning
            """)
    void eachFindingHasItsVerdictAndLine(String driver, String place, String text, String verdict, String finding)
            throws IOException {
        write("web.nomad.hcl", job(driver, place, text == null ? "" : text));

        JsonNode report = check();

        assertThat(findings(report))
                .as(report.toString())
                .isEqualTo(Stream.ofNullable(finding).toList());
        assertThat(report.at("/Jobs/0/Verdict").asString()).isEqualTo(verdict);
    }

    @Test
    void aMistakeInATemplateIsAtItsOwnLineAndHidesNoOther() throws IOException {
        write(
                "web.nomad",
                job("qemu", "task", "template {\ndestination = \"local/a\"\ndata = <<E\nfine\n{{ nope }}\nE\n}"));

        assertThat(findings(check())).containsExactly("6 refused", "11 refused");
    }

    @Test
    void aJobInJsonHasLinesToo() throws IOException {
        write("web.json", """
                {"Job": {"ID": "web", "TaskGroups": [{"Name": "web", "Tasks": [
                  {"Name": "a", "Driver": "docker", "Config": {"image": "web:1"}},
                  {"Name": "b",
                   "driver": "qemu"}]}]}}
                """);

        assertThat(findings(check())).containsExactly("4 refused");
    }

    @Test
    void theReportEndsWithTheShareAndTheSettings() throws IOException {
        write("a.nomad", PLAIN);
        write("b.nomad", job("docker", "config", "cap_add = [\"net_admin\", \"sys_time\"]"));
        write("c.nomad", job("docker", "config", "cap_add = [\"NET_ADMIN\"]"));
        Path refused = write("d.nomad", ON_QEMU);

        assertThat(gateway.run("check", directory.toString()).out())
                .contains("a.nomad (web): runs as it is")
                .contains("b.nomad (web): runs once this is set up")
                .contains("change  " + refused + ":6: Driver: driver \"qemu\" is not supported")
                .contains("3 of 4 jobs are ready (75%)")
                .containsPattern("--docker-capabilities net_admin,sys_time +2 jobs\n$");
        assertThat(check().get("Summary").toString())
                .isEqualTo("{\"Total\":4,\"Ready\":1,\"Setup\":2,\"Change\":1,\"ReadyShare\":0.75}");
    }

    @Test
    void aVariableWithoutAValueIsAskedForAndTheRestIsStillChecked() throws IOException {
        String variables = "variable \"mode\" {}\nvariable \"zones\" { type = list(string) }\n";
        write("a.nomad", job("raw_exec", "job", "datacenters = var.zones\ntype = var.mode") + variables);
        write("b.nomad", PLAIN);

        assertThat(findings(check()))
                .containsExactly(
                        "7 agent_setting --raw-exec", "16 input_variable mode", "17 input_variable zones", "3 warning");
        assertThat(findings(check("-var", "mode=bacth", "-var", "zones=[\"dc1\"]")))
                .containsExactly("3 refused", "7 agent_setting --raw-exec");
        assertThat(gateway.run("check", "-var", "zone=a", directory.toString()).err())
                .contains("no job declares the variable \"zone\"; did you mean \"zones\"?");
    }

    @Test
    void aFileThatAJobReadsIsFoundBesideItOrAbove() throws IOException {
        String reads = job("docker", "task", "template { destination = \"local/a\", data = file(\"%s\") }");
        write("jobs/a.nomad", reads.formatted("beside.tpl"));
        write("jobs/b.nomad", reads.formatted("files/above.tpl"));
        write("files/above.tpl", "{{ key `a` }}");
        write("jobs/c.nomad", reads.formatted("nowhere.tpl"));
        write("jobs/beside.tpl", "text");

        assertThat(check().findValuesAsString("Verdict")).containsExactly("ready", "setup", "change");
    }

    @Test
    void everyJobInADirectoryIsFoundOnceAndNothingElseIs() throws IOException {
        Path job = write("My Jobs/WEB.NOMAD", PLAIN.replace("\n", "\r\n"));
        Files.write(directory.resolve("wide.job"), PLAIN.getBytes(UTF_16));
        Files.write(directory.resolve("latin.hcl"), ("# café\n" + PLAIN).getBytes(ISO_8859_1));
        write(
                "hcl.json",
                "{\"job\": {\"a\": {\"task\": {\"a\": {\"driver\": \"exec\", \"config\": {\"command\": \"a\"}}}}}}");
        Files.createSymbolicLink(directory.resolve("link.nomad"), job);
        Files.createSymbolicLink(directory.resolve("My Jobs/loop"), directory);
        Files.createSymbolicLink(directory.resolve("broken.nomad"), directory.resolve("gone"));
        write("noted.json", "// a comment\n{\"ID\": \"a\", \"TaskGroups\": []}");
        write("policy.hcl", "namespace \"default\" { policy = \"read\" }");
        write("values.hcl", "job = \"web\"");
        write("package.json", "{\"job\": \"none\"}");
        write("empty.nomad", "");
        write("web.nomad.j2", ON_QEMU);
        for (String litter : List.of(".git/a.nomad", "._a.nomad", "a.nomad~", "a.nomad.bak")) {
            write(litter, ON_QEMU);
        }

        JsonNode report = check(job.toString());

        assertThat(report.get("Jobs").valueStream().map(it -> nameOf(it) + " " + text(it, "Verdict")))
                .containsExactly(
                        "WEB.NOMAD ready", "hcl.json ready", "latin.hcl change", "noted.json change", "wide.job ready");
        assertThat(report.get("Skipped").valueStream().map(CheckCommandTest::nameOf))
                .containsExactly("broken.nomad", "empty.nomad", "web.nomad.j2");
    }

    private static String nameOf(JsonNode entry) {
        return Path.of(text(entry, "File")).getFileName().toString();
    }

    @Test
    void aNomadsJobsAreOnlyReadAndTheirSourcesGiveTheLines() {
        String stored =
                "{'ID': '%s', 'Namespace': 'default', 'Version': 0, 'TaskGroups': [{'Name': 'web', 'Tasks': [{'Name': 'web', 'Driver': 'qemu'}]}]}";
        String source = Json.object().put("Source", ON_QEMU).toString();
        gateway.environment.putAll(Map.of("STEPPE_IMPORT_TOKEN", "for-nomad", "STEPPE_TOKEN", "for-steppe"));
        gateway.on(
                        "GET /v1/jobs",
                        200,
                        "[{'ID': 'web'}, {'ID': 'web/periodic-1', 'ParentID': 'web'}, {'ID': 'bare'}, {'ID': 'purged'}]")
                .on("GET /v1/job/web", 200, stored.formatted("web"))
                .on("GET /v1/job/web/submission", 200, source)
                .on("GET /v1/job/bare", 200, stored.formatted("bare"));

        ScriptedGateway.Result result = gateway.run("check", "-from", gateway.address());

        assertThat(result.out())
                .contains("web: needs a change\n  change  line 6: Driver: driver")
                .contains("bare: needs a change\n  change  TaskGroups[0].Tasks[0].Driver: driver")
                .contains("0 of 2 jobs are ready");
        assertThat(gateway.requests)
                .allMatch(it -> it.line().startsWith("GET") && it.token().equals("for-nomad"));
    }

    @Test
    void aNomadThatDeniesTheTokenIsToldApartFromOneWithoutJobs() {
        gateway.on("GET /v1/jobs", 403, "Permission denied").on("GET /v1/jobs", 200, "[]");

        assertThat(gateway.run("check", "-from", gateway.address()).err()).contains("read-job in STEPPE_IMPORT_TOKEN");
        assertThat(gateway.run("check", "-from", gateway.address()).err()).contains("Nomad has no job");
    }

    @Test
    void havingNothingToCheckIsAnError() {
        assertThat(gateway.run("check").err()).contains("name job files or directories");
        assertThat(gateway.run("check", directory.toString()).err()).contains("found no job");
        assertThat(gateway.run("check", directory + "/gone").err()).contains("there is no file or directory");
    }
}
