package dev.steppe.jobspec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Disconnect;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.job.JobUi;
import dev.steppe.model.job.SecretChangeMode;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Vault;
import dev.steppe.model.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The blocks that job files have gained since Nomad 1.6. */
class NewerSyntaxTest {
    private final Problems problems = new Problems();

    private Job read(String inGroup, String inTask) {
        var parsed =
                JobFile.parse("j.hcl", """
                job "j" {
                  ui {
                    description = "The shop"
                    link {
                      label = "Docs"
                      url   = "https://example.test"
                    }
                  }
                  group "g" {
                    %s
                    task "t" {
                      driver = "docker"
                      config { image = "a" }
                      %s
                    }
                  }
                }""".formatted(inGroup, inTask), ParseOptions.DEFAULT.withCanonicalForm(true));
        return JobReader.read(Json.parse(Json.bytes(parsed)), problems);
    }

    @Test
    void everyArgumentIsStoredAndSurvivesBeingSubmittedAgain() {
        Job job = read("""
                disconnect {
                  lost_after = "1h"
                  reconcile  = "keep_replacement"
                }
                consul { cluster = "east", partition = "p" }
                network {
                  cni { args = { "MAC" : "m" } }
                }
                service {
                  connect {
                    sidecar_service {
                      proxy {
                        transparent_proxy { exclude_outbound_ports = [5433], exclude_uids = ["7"], no_dns = true }
                      }
                    }
                  }
                }""", """
                consul {}
                vault { role = "r", cluster = "c", env = false }
                identity { name = "v", aud = ["vault.io"], ttl = "1h", change_mode = "signal", change_signal = "SIGHUP" }
                identity { env = true }
                action "dump" { command = "d", args = ["all"] }
                volume_mount { selinux_label = "Z" }""");
        TaskGroup group = job.taskGroups().getFirst();
        Task task = group.tasks().getFirst();

        assertThat(problems.warningText()).doesNotContain("unknown key");
        assertThat(job.ui()).isEqualTo(new JobUi("The shop", List.of(new JobUi.Link("Docs", "https://example.test"))));
        assertThat(group.disconnect())
                .isEqualTo(new Disconnect(Duration.ofHours(1), null, true, Disconnect.Reconcile.KEEP_REPLACEMENT));
        assertThat(group.consul()).isEqualTo(new TaskGroup.Consul("", "east", "p"));
        assertThat(group.networks().getFirst().cni().args()).isEqualTo(Map.of("MAC", "m"));
        assertThat(group.services().getFirst().connect().toString())
                .contains("ExcludeOutboundPorts=[5433]", "ExcludeUIDs=[7]", "NoDNS=true");
        assertThat(task.consul()).isEqualTo(new TaskGroup.Consul("", "default", ""));
        assertThat(task.vaultBlock())
                .contains(new Vault("r", List.of(), "c", "", false, false, false, SecretChangeMode.RESTART, "SIGHUP"));
        assertThat(task.identity()).isEqualTo(new Task.Identity(true, false));
        assertThat(task.identities())
                .containsExactly(new Task.Identity(
                        false,
                        false,
                        "v",
                        List.of("vault.io"),
                        Duration.ofHours(1),
                        SecretChangeMode.SIGNAL,
                        "SIGHUP",
                        ""));
        assertThat(task.actions()).containsExactly(new Task.Action("dump", "d", List.of("all")));
        assertThat(task.volumeMounts().getFirst().selinuxLabel()).isEqualTo("Z");
        assertThat(JobReader.read(Json.parse(Json.bytes(job)), new Problems())).isEqualTo(job);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '' | vault { rol = 1 } | Vault.rol: unknown key, ignored; did you mean "Role"?
            '' | identity { later = 1 } | Identity.later: unknown key
            '' | consul { later { a = 1 } } | Consul.later: unknown key
            network { cni { later = 1 } } | '' | CNI.later: unknown key
            service { connect { sidecar_service { proxy { transparent_proxy { later = 1 } } } } } | '' | TransparentProxy.later: unknown key
            '' | kill_timeout = 30 | KillTimeout: is 30 nanoseconds
            """)
    void anUnknownNameInOneOfThemOrADurationWithoutAUnitIsAWarning(String inGroup, String inTask, String warning) {
        read(inGroup, inTask);

        assertThat(problems.warningText()).contains(warning);
    }

    @Test
    void aTaskHasOneIdentityWithoutAName() {
        assertThatThrownBy(() -> read("", "identity {}\nidentity {}")).hasMessageContaining("give this one a name");
    }
}
