package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobActionCommandTest {
    private static final String TASKS = "'Tasks': [{'Name': 'main', 'Actions': [{'Name': 'dump', 'Command': 'd'}]}]";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            dupm | has no action "dupm"; did you mean "dump"?
            dump | choose one: -group web -task main, -group db -task main
            -group db dump | the group "db" has no running allocation
            -alloc a1 dump | belongs to another job or group
            """)
    void whatCannotBeRunIsRefusedWithTheWayOut(String words, String message) {
        try (ScriptedGateway gateway = new ScriptedGateway()) {
            gateway.on(
                            "GET /v1/job/shop",
                            200,
                            "{'ID': 'shop', 'Version': 0, 'TaskGroups': [{'Name': 'web', %1$s}, {'Name': 'db', %1$s}]}"
                                    .formatted(TASKS))
                    .on(
                            "GET /v1/job/shop/allocations",
                            200,
                            "[{'ID': 'w1', 'TaskGroup': 'web', 'ClientStatus': 'running', 'DesiredStatus': 'run'}]")
                    .on("GET /v1/allocations", 200, "[{'ID': 'a1'}]")
                    .on("GET /v1/allocation/a1", 200, "{'ID': 'a1', 'JobID': 'other'}");

            ScriptedGateway.Result result = gateway.run(("job action -job shop " + words).split(" "));

            assertThat(result.exit()).isOne();
            assertThat(result.err()).contains(message);
        }
    }
}
