package dev.steppe.model.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules for services, checks, templates, artifacts and the docker driver. */
class WorkloadRulesTest {
    private static Problems judge(String taskFields) {
        String job = "{'ID': 'j', 'TaskGroups': [{'Name': 'g', 'Networks': [{'DynamicPorts': [{'Label': 'http'}]}],"
                + " 'Tasks': [{'Name': 'main', 'Driver': 'docker', 'Config': {'image': 'a'}, " + taskFields + "}]}]}";
        Problems problems = new Problems();
        String json = job.replace("TIMED", "'Interval': 1000000000, 'Timeout': 1000000000")
                .replace('\'', '"');
        JobReader.read(Json.parse(json.getBytes(StandardCharsets.UTF_8)), problems);
        return problems;
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            'Services': [{'Name': 'a_b'}] => RFC 1123
            'Services': [{'Name': 'a'}, {'Name': 'a'}] => duplicate service
            'Services': [{'Name': 'a'}, {'Name': 'b', 'Provider': 'nomad'}] => same provider
            'Services': [{'PortLabel': 'htp'}] => did you mean "http"?
            'Services': [{'AddressMode': 'alloc'}] => only for the services of a group
            'Services': [{'Connect': {'Native': true}}] => Connect-native tasks are not supported
            'Services': [{'Checks': [{'Type': 'tcp', TIMED}]}] => needs a port
            'Services': [{'PortLabel': 'http', 'Checks': [{'Type': 'tcp'}]}] => at least 1s
            'Services': [{'Checks': [{'Type': 'grpc', TIMED}]}] => needs a port
            'Services': [{'PortLabel': 'http', 'Checks': [{'Type': 'http', 'Path': 'http://a/b', TIMED}]}] => relative path
            'Services': [{'PortLabel': 'http', 'Checks': [{'Type': 'http', 'Path': '/', 'Header': {'A': ['b\\r\\nC: d']}, TIMED}]}] => not a valid HTTP header
            'Services': [{'Checks': [{'Type': 'script', 'Command': 'x', 'OnUpdate': 'ignore', 'CheckRestart': {'Limit': 1}, TIMED}]}] => not compatible
            'Templates': [{'DestPath': 'local/a'}] => data or a source
            'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': '../other/a'}] => escapes
            'Templates': [{'SourcePath': '../../a', 'DestPath': 'a'}] => escapes
            'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': 'a', 'Perms': '99'}] => octal
            'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': 'a', 'ChangeMode': 'signal', 'Envvars': true}] => cannot change the environment
            'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': 'a', 'ChangeMode': 'script'}] => needs a command
            'Templates': [{'EmbeddedTmpl': '{{with plugin `a`}}{{end}}', 'DestPath': 'a'}] => it could reach outside
            'Templates': [{'EmbeddedTmpl': '[[ range peerings ]]', 'LeftDelim': '[[', 'RightDelim': ']]', 'DestPath': 'a'}] => "peerings" is not supported
            'Templates': [{'EmbeddedTmpl': 'a\\n{{ if 1 }}', 'DestPath': 'a'}] => EmbeddedTmpl: line 2: this {{if}} has no {{end}}
            'Templates': [{'EmbeddedTmpl': '{{ env `a` | default 1 }}', 'DestPath': 'a'}] => did you mean "sprig_default"?
            'Templates': [{'EmbeddedTmpl': '{{ spew_dump 1 }}', 'DestPath': 'a'}] => "spew_dump" is not supported
            'Driver': 'exec', 'Config': {'command': 'a'}, 'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': 'usr/a'}] => /usr covers it
            'Driver': 'exec', 'Config': {'command': 'a'}, 'Templates': [{'EmbeddedTmpl': 'x', 'DestPath': '/etc/ld.so.preload'}] => gives up root
            'Artifacts': [{'GetterSource': 'gcs::https://a/b'}] => "gcs" sources are not supported
            'Artifacts': [{'GetterSource': 's3::https://a/b/c?aws_profile=p'}] => own credentials are never used
            'Artifacts': [{'GetterSource': 's3::https://a/b/c', 'GetterOptions': {'aws_access_key_id': 'a'}}] => go together
            'Artifacts': [{'GetterSource': 'https://a/b', 'GetterOptions': {'aws_access_key_id': 'a'}}] => put s3:: before
            'Artifacts': [{'GetterSource': 'http://a/b', 'GetterOptions': {'checksum': 'file:/etc/sums'}}] => a checksum file must be at
            'Artifacts': [{'GetterSource': '/a/b'}] => cannot be a file of the node
            'Artifacts': [{'GetterSource': 'http://a/b', 'RelativeDest': '../../x'}] => escapes
            'Artifacts': [{'GetterSource': 'http://a/b', 'GetterOptions': {'checksum': 'md5:00'}}] => 32 hexadecimal digits
            'Config': {'imgae': 'a'} => did you mean "image"?
            'Config': {'image': 'a', 'ports': ['db']} => "db" does not exist
            'Config': {'image': 'a', 'mount': [{'type': 'bind', 'source': 'a'}]} => a mount needs target
            'Config': {'image': 'a', 'image_pull_timeout': 'soon'} => must be a duration
            """)
    void refusesByName(String fields, String cause) {
        assertThat(judge(fields).errorText()).contains(cause);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'Services': [{'Name': '${NOMAD_JOB_NAME}-db', 'PortLabel': '80', 'AddressMode': 'driver', 'Provider': 'nomad'}]",
                "'Templates': [{'EmbeddedTmpl': 'secret {{ .secret }}{{ $secret := `secret` }}{{/* secret */}}', 'DestPath': '../alloc/a'}]",
                "'Artifacts': [{'GetterSource': 'git::git@example.test:a/b', 'GetterOptions': {'ref': 'v1'}}]",
                "'Config': {'image': 'a', 'ports': ['http'], 'port_map': [{'http': 80}], 'logging': {'type': 'journald', 'config': [{'tag': 'a'}]}}"
            })
    void admitsWithoutAWord(String fields) {
        Problems problems = judge(fields);
        assertThat(problems.errorText() + problems.warningText()).isEmpty();
    }

    @Test
    void aConsulServiceNeedsNoWarning() {
        Problems problems = judge("'Services': [{'Name': 'shop'}]");
        assertThat(problems.errors()).isEmpty();
        assertThat(problems.warningText()).doesNotContain("Provider");
    }
}
