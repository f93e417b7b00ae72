package dev.steppe.jobspec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class MappingTest {
    private static final ParseOptions CANONICAL = ParseOptions.DEFAULT.withCanonicalForm(true);

    @Test
    void withoutTheCanonicalFormNoDefaultIsInvented() {
        assertThat(HclTestSupport.parse("job \"j\" {\npriority = null\ngroup \"g\" {}\n}")
                        .toString())
                .isEqualTo(
                        HclTestSupport.quoted("{'TaskGroups':[{'Name':'g'}],'ID':'j','Name':'j','Dispatched':false}"));
    }

    @Test
    void theCanonicalFormInheritsAndSpellsOutZeros() {
        JsonNode job = HclTestSupport.parse("""
                job "j" {
                  update { max_parallel = 3 }
                  group "g" {
                    update { min_healthy_time = "1m30s" }
                    service {
                      check_restart { limit = 2 }
                      check {
                        check_restart { grace = "5s" }
                      }
                    }
                  }
                }""", CANONICAL);

        assertThat(job.get("Status").asString()).isEmpty();
        assertThat(job.at("/TaskGroups/0/Update").toString())
                .contains("\"MaxParallel\":3", "\"MinHealthyTime\":90000000000", "\"Canary\":0");
        assertThat(job.at("/TaskGroups/0/Services/0/Checks/0/CheckRestart").toString())
                .contains("\"Limit\":2", "\"Grace\":5000000000", "\"IgnoreWarnings\":false");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '→', textBlock = """
            attribute = "a", value = 1            → a = 1
            attribute = "a", regexp = "x.*"       → a regexp x.*
            distinct_hosts = true                 → distinct_hosts true
            distinct_property = "a", value = 2    → a distinct_property 2
            """)
    void aConstraintsShorthandIsSpeltOut(String body, String expected) {
        JsonNode rule = HclTestSupport.task("constraint { " + body + " }").at("/Constraints/0");

        assertThat(rule.size()).isEqualTo(3);
        assertThat(Stream.of("LTarget", "Operand", "RTarget")
                        .map(key -> rule.get(key).asString())
                        .collect(Collectors.joining(" "))
                        .strip())
                .isEqualTo(expected);
    }

    @Test
    void portsAreSortedIntoStaticAndDynamic() {
        JsonNode network = HclTestSupport.task(
                        "resources {\nnetwork {\nport a { static = 80 }\nport b { to = 8 }\n}\n}")
                .at("/Resources/Networks/0");

        assertThat(network.get("ReservedPorts").findValuesAsString("Label")).containsExactly("a");
        assertThat(network.get("DynamicPorts").findValuesAsString("Label")).containsExactly("b");
    }

    @Test
    void aLoneTaskGetsAGroupAndTheNearestVaultBlockCounts() {
        JsonNode job = HclTestSupport.parse("""
                job "j" {
                  vault { policies = ["job"] }
                  group "g" {
                    vault { policies = ["group"] }
                    task "a" {}
                    task "b" {
                      vault { policies = ["task"] }
                    }
                  }
                  task "lone" {}
                }""");

        assertThat(job.at("/TaskGroups/0/Name").asString()).isEqualTo("lone");
        assertThat(job.findValues("Policies").toString())
                .isEqualTo(HclTestSupport.quoted("[['job'], ['group'], ['task']]"));
    }

    @Test
    void aDriversConfigKeepsItsBlocksAsListsAndExpandsDynamicOnes() {
        JsonNode config = HclTestSupport.task("""
                config {
                  unset  = null
                  labels = { a = { b = 1.5 } }
                  outer "x" { y = true }
                  dynamic "mount" {
                    for_each = { p = "/p", q = "/q" }
                    content { target = "${mount.key}:${mount.value}" }
                  }
                }""").get("Config");

        assertThat(config.toString())
                .isEqualTo(HclTestSupport.quoted("{'labels':[{'a':{'b':1.5}}],'outer':[{'x':[{'y':true}]}],"
                        + "'mount':[{'target':'p:/p'},{'target':'q:/q'}]}"));
    }

    @Test
    void dynamicBlocksNestAndKeepTheirPlace() {
        JsonNode job = HclTestSupport.parse("""
                job "j" {
                  group "first" {}
                  dynamic "group" {
                    for_each = ["a", "b"]
                    iterator = each
                    labels   = [each.value]
                    content {
                      dynamic "task" {
                        for_each = range(each.key + 1)
                        labels   = ["${each.value}${task.value}"]
                        content {}
                      }
                    }
                  }
                  group "last" {}
                }""");

        assertThat(job.get("TaskGroups").findValuesAsString("Name"))
                .containsExactly("first", "a", "a0", "b", "b0", "b1", "last");
    }

    @Test
    void everyExampleIsAValidJobInBothForms() throws IOException {
        try (Stream<Path> examples = Files.walk(Path.of("../examples"))) {
            List<Path> jobs = examples.filter(file -> file.toString().matches(".*\\.(hcl|nomad)"))
                    .toList();
            assertThat(jobs).isNotEmpty().allSatisfy(file -> {
                Problems problems = new Problems();
                Job plain = JobReader.read(HclTestSupport.parse(JobFile.text(file)), problems);
                Job canonical = JobReader.read(HclTestSupport.parse(JobFile.text(file), CANONICAL), problems);

                assertThat(problems.errors()).isEmpty();
                assertThat(problems.warnings()).isEmpty();
                assertThat(canonical).isEqualTo(plain);
            });
        }
    }
}
