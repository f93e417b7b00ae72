package dev.steppe.scheduler.workload.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.scheduling.reconcile.rules.DestructiveUpdateDetector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NewerSyntaxDiffTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            job   | 'UI': {'Description': 'd'} | Description | false
            job   | 'UI': {'Links': [{'Label': 'l', 'URL': 'https://a'}]} | URL | false
            group | 'Disconnect': {'Replace': false} | Replace | false
            group | 'Consul': {'Cluster': 'c'} | Cluster | true
            group | 'Networks': [{'Mode': 'bridge', 'CNI': {'Args': {'MAC': 'm'}}}] | Args[MAC] | true
            group | 'Volumes': {'v': {'Sticky': true}} | Sticky | true
            group | 'Services': [{'Cluster': 'c'}] | Cluster | false
            group | 'Services': [{'Identity': {'Audience': ['a']}}] | Audience | false
            group | 'Services': [{'AddressMode': 'alloc_ipv6'}] | AddressMode | true
            group | 'Services': [{'Connect': {'SidecarService': {'Proxy': {'TransparentProxy': {'NoDNS': true}}}}}] | Connect[SidecarService][Proxy][TransparentProxy][NoDNS] | true
            task  | 'Actions': [{'Name': 'a', 'Command': 'c'}] | Command | false
            task  | 'Consul': {} | Cluster | true
            task  | 'Vault': {'Role': 'r'} | Role | true
            task  | 'Identity': {'ChangeMode': 'restart'} | ChangeMode | true
            task  | 'Identities': [{'Name': 'n', 'TTL': 3600000000000}] | TTL | true
            task  | 'VolumeMounts': [{'SELinuxLabel': 'Z'}] | SELinuxLabel | true
            task  | 'RestartPolicy': {'RenderTemplates': true} | RenderTemplates | false
            """)
    void aFieldShowsInThePlanAndRestartsOnlyWhatWouldNoticeIt(
            String place, String fields, String shown, boolean restarts) {
        Job before = read("", "");
        Job after = read(place, fields);

        assertThat(Json.MAPPER.writeValueAsString(JobDiffer.between(before, after)))
                .contains("\"Name\":\"" + shown + "\"");
        assertThat(DestructiveUpdateDetector.isDestructive(before, after, "web"))
                .isEqualTo(restarts);
    }

    private static Job read(String place, String fields) {
        String json =
                "{<job> 'ID': 'shop', 'TaskGroups': [{<group> 'Name': 'web', 'Tasks': [{<task> 'Name': 'main'}]}]}"
                        .replace("<" + place + ">", fields + ",")
                        .replaceAll("<\\w+>", "")
                        .replace('\'', '"');
        return JobReader.read(Json.MAPPER.readTree(json), new Problems());
    }
}
