package dev.steppe.kit.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

class SettingsFileTest {
    @ConfigurationProperties("steppe")
    record Sample(
            @DefaultValue("dc1") String datacenter,
            @DefaultValue("") String dataDir,
            @DefaultValue("") String bind,
            boolean acl,
            boolean rawExec,
            int port,
            @DefaultValue("1s") Duration lease,
            @DefaultValue List<String> schedulers,
            @DefaultValue Map<String, String> meta,
            @DefaultValue Map<String, String> hostVolume,
            @DefaultValue Map<String, String> hostNetwork,
            @DefaultValue Reserved reserved) {}

    record Reserved(long memoryMb, @DefaultValue List<Integer> cores) {}

    @TempDir
    private Path directory;

    private final Map<String, String> flags = new HashMap<>();
    private List<String> warnings;

    @Test
    void textStaysAsTypedInYaml() throws IOException {
        Sample read = read("a.yaml", """
                steppe:
                  datacenter: no
                  meta: {rack: 010, version: 1.10, example.com/zone: z, Rack: NO, a_b: 1:30, ab: null, 010: x, "[k/v]": y}
                """);
        assertThat(read.datacenter()).isEqualTo("no");
        assertThat(read.meta())
                .isEqualTo(Map.of(
                        "rack",
                        "010",
                        "version",
                        "1.10",
                        "example.com/zone",
                        "z",
                        "Rack",
                        "NO",
                        "a_b",
                        "1:30",
                        "ab",
                        "null",
                        "010",
                        "x",
                        "k/v",
                        "y"));
    }

    @Test
    void yamlsOwnSpellingsOfNumbersSwitchesAndSharingWork() throws IOException {
        Sample read = read("a.yml", """
                common: &common {rawExec: yes, port: 1}
                steppe:
                  <<: *common
                  port: 4_646
                  lease: 5000
                  acl: {enabled: true}
                  reserved-memory-mb: 0x10
                  schedulers: [a, b]
                ---
                steppe.data_dir: second
                """);
        assertThat(List.of(
                        read.rawExec(),
                        read.port(),
                        read.lease(),
                        read.acl(),
                        read.reserved().memoryMb(),
                        read.schedulers(),
                        read.dataDir()))
                .isEqualTo(List.of(true, 4646, Duration.ofSeconds(5), true, 16L, List.of("a", "b"), "second"));
    }

    @Test
    void propertiesAreUtf8AndOwnJsonIsNotTakenForNomads() throws IOException {
        Sample read = read("a.properties", "\uFEFFsteppe.datacenter=Tromsø 東\r\nsteppe.meta.a/b=\\u00e9\r\n");
        assertThat(read.datacenter()).isEqualTo("Tromsø 東");
        assertThat(read.meta()).isEqualTo(Map.of("a/b", "é"));
        assertThat(read("a.json", "{\"steppe\": {\"port\": 7}}").port()).isEqualTo(7);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a.yaml       | steppe:~  port: 1~  port: 2          | a.yaml:3: "port" is given twice
            a.yaml       | steppe:~  a: b: c                    | a.yaml:2: mapping values
            a.yaml       | steppe:~  acl: {enable: true}        | a.yaml:2: "steppe.acl.enable" is not understood
            a.yaml       | steppe:~  datacenter: [a, b]         | a.yaml:2: "steppe.datacenter[0]" is not understood
            a.yaml       | acl:~  enabled: true                 | a.yaml:2: "acl.enabled" belongs under "steppe"
            a.yaml       | steppe:~~  port: many                | a.yaml:3: --port (or STEPPE_PORT) must be a whole number
            a.yaml       | steppe: &a {meta: *a}                | expands beyond 50 levels
            a.conf       | acl { enabled = true }               | must end in .hcl or .json
            a.properties | ~steppe.lease=soon                   | a.properties:2: --lease
            a.hcl        | ~datacenter = east                   | a.hcl:2:14: this text has no quotes
            a.hcl        | acl {~enable = true }                | a.hcl:2: "acl.enable" is not understood
            a.hcl        | tls { rpc = true }                   | add --tls-dir
            a.hcl        | client { disable_remote_exec = true }| a restriction that Steppe would not keep
            a.hcl        | client { options = { "user.denylist" = "root" } } | a restriction that Steppe would not keep
            a.hcl        | client { host_volume "v" { readonly = true } }    | may have read_only
            a.hcl        | bind_addr = "{{ GetPrivateIP }}"     | or with --bind
            """)
    void aFileThatIsNotUnderstoodIsRefusedAtItsLine(String name, String lines, String message) {
        assertThatThrownBy(() -> read(name, lines.replace('~', '\n')))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aNomadAgentsDirectoryIsMergedTranslatedAndWhatIsLeftOutListed() throws IOException {
        Files.writeString(directory.resolve("a.hcl"), """
                datacenter = "west"
                data_dir = "/opt/nomad"
                bind_addr = "10.0.0.9"
                ports { http = 5656 }
                client {
                  enabled = true
                  servers = ["10.0.0.1", "b:5000"]
                  meta { "example.com/zone" = "${z}"
                         version = 1.10 }
                  host_volume "certs" {
                    path = "/etc/ssl"
                    read_only = true
                  }
                  host_network "lan" { cidr = "10.0.0.0/8" }
                  reserved { memory = 512
                             cores = "0-1,4" }
                }
                plugin "raw_exec" { config { enabled = true } }
                plugin "podman" {}
                vault { token = "hunter2" }
                tls { http = true }
                region = "eu"
                """);
        flags.put("steppe.tls.dir", "certs");
        Files.writeString(directory.resolve("b.json"), "{\"datacenter\": \"east\", \"acl\": [{\"enabled\": true}]}");
        assertThat(read(directory))
                .isEqualTo(new Sample(
                        "east",
                        "/opt/nomad/steppe-sample",
                        "10.0.0.9",
                        true,
                        true,
                        5656,
                        Duration.ofSeconds(1),
                        List.of("http://10.0.0.1:4647", "http://b:5000"),
                        Map.of("example.com/zone", "${z}", "version", "1.10"),
                        Map.of("certs", "/etc/ssl:ro"),
                        Map.of("lan", "10.0.0.0/8"),
                        new Reserved(512, List.of(0, 1, 4))));
        assertThat(warnings)
                .map(it -> it.replace(directory + "/", ""))
                .containsExactly(
                        "a.hcl:19: \"plugin.podman\" is left out",
                        "a.hcl:20: \"vault.token\" is left out, and bears on security",
                        "a.hcl:21: \"tls.http\" is left out, and bears on security",
                        "a.hcl:22: \"region\" is not a setting of this command, and is ignored");
    }

    @Test
    void anAgentTakesItsVaultFromNomadsFileButNoToken() throws IOException {
        String text =
                "vault {\n enabled = true\n address = \"https://v:8200\"\n ca_file = \"/ca.pem\"\n token = \"t\"\n}";
        Path file = Files.writeString(directory.resolve("client.hcl"), text);
        Map<String, String> given = Map.of("steppe.config", file.toString());
        SettingsBinder binder = new SettingsBinder("agent", given, Map.of());
        assertThat(List.of("address", "ca-cert", "token"))
                .map(name -> binder.text("steppe.vault." + name))
                .containsExactly("https://v:8200", "/ca.pem", "");
        Files.writeString(file, "vault { enabled = true }");
        assertThatThrownBy(() -> new SettingsBinder("agent", given, Map.of())).hasMessageContaining("--vault-address");
    }

    @Test
    void podmansPluginBlockKeepsItsSocketsAndItsHostPaths() throws IOException {
        Path file = Files.writeString(directory.resolve("client.hcl"), """
                plugin "nomad-driver-podman" {
                  config {
                    socket { name = "default"
                             socket_path = "unix://run/a.sock" }
                    socket { name = "app"
                             socket_path = "unix:///run/b.sock" }
                    volumes { selinuxlabel = "z" }
                  }
                }
                """);
        SettingsBinder binder = new SettingsBinder("agent", Map.of("steppe.config", file.toString()), Map.of());

        assertThat(List.of("socket.default", "socket.app", "volumes", "selinux-label"))
                .map(key -> binder.text("steppe.podman." + key))
                .containsExactly("unix://run/a.sock", "unix:///run/b.sock", "true", "z");
    }

    @Test
    void theServersFlagOutranksThoseInNomadsFile() throws IOException {
        Path file = Files.writeString(directory.resolve("client.hcl"), "client { servers = [\"old:4647\"] }");
        Map<String, String> given = Map.of("steppe.config", file.toString(), "steppe.servers", "new:4646");
        assertThat(new SettingsBinder("agent", given, Map.of()).text("steppe.schedulers"))
                .isEmpty();
    }

    @Test
    void serversFindTheirPeersOrRefuseToStartAlone() throws IOException {
        String text = "server { bootstrap_expect = 3\n server_join { retry_join = [\"a:4648\", \"b\", \"c\"] } }";
        Path file = Files.writeString(directory.resolve("server.hcl"), text);
        Map<String, String> given = Map.of("steppe.config", file.toString());
        assertThat(new SettingsBinder("server", given, Map.of()).text("steppe.peers"))
                .isEqualTo("a,b,c");
        Files.writeString(file, text.replace("3", "5"));
        assertThatThrownBy(() -> new SettingsBinder("server", given, Map.of())).hasMessageContaining("--peers");
    }

    private Sample read(String name, String text) throws IOException {
        return read(Files.writeString(directory.resolve(name), text));
    }

    private Sample read(Path file) {
        flags.put("steppe.config", file.toString());
        SettingsBinder binder = new SettingsBinder("sample", flags, Map.of());
        warnings = binder.unknownKeys(SettingDefinition.of(Sample.class));
        return binder.bind(Sample.class);
    }
}
