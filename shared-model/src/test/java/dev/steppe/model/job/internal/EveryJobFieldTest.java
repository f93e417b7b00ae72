package dev.steppe.model.job.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobReader;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Nothing is accepted and then ignored: {@code job-fields.txt} must say what becomes of each field and driver key. */
class EveryJobFieldTest {
    private static final Map<String, RecordComponent> COMPONENTS = new HashMap<>();
    private static final Map<String, Path> TESTS = new HashMap<>();

    record Row(List<String> fields, String verdict, List<String> evidence) {}

    @BeforeAll
    static void index() throws IOException {
        indexComponents(Job.class);
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            for (Path sources : modules.map(it -> it.resolve("src/test/java"))
                    .filter(Files::isDirectory)
                    .toList()) {
                try (Stream<Path> files = Files.walk(sources)) {
                    files.forEach(file -> TESTS.put(file.getFileName().toString(), file));
                }
            }
        }
    }

    static List<Row> rows() throws IOException {
        try (InputStream file = EveryJobFieldTest.class.getResourceAsStream("job-fields.txt")) {
            return new String(file.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .map(line -> List.of(line.split(" \\| ", -1)))
                    .map(cells ->
                            new Row(List.of(cells.get(0).split(" ", -1)), cells.get(1), cells.subList(2, cells.size())))
                    .toList();
        }
    }

    @Test
    void everyFieldAndKeyHasARowAndEveryRowItsField() throws IOException {
        Set<String> listed =
                rows().stream().flatMap(row -> row.fields().stream()).collect(Collectors.toSet());
        Stream<String> keys = DriverValidator.SCHEMAS.entrySet().stream()
                .flatMap(driver -> driver.getValue().paths().map(key -> driver.getKey() + "." + key));

        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(fieldsOf(Job.class, listed), keys).collect(Collectors.toSet()));
    }

    @ParameterizedTest
    @MethodSource("rows")
    void aRowHolds(Row row) {
        switch (row.verdict()) {
            case "honoured" -> {
                String[] test = row.evidence().getFirst().split("#", 2);
                assertThat(test[0].endsWith(".py") ? Path.of("../system-tests", test[0]) : TESTS.get(test[0] + ".java"))
                        .as(test[0])
                        .content()
                        .containsPattern("(void|def) " + test[1] + "\\(");
            }
            case "refused", "warned" -> {
                Problems problems = new Problems();
                read(row, problems);
                List<String> said = row.verdict().equals("refused") ? problems.errors() : problems.warnings();
                row.fields()
                        .forEach(field -> assertThat(said)
                                .as(field)
                                .anyMatch(line -> line.matches("(\\S*\\.)?" + nameOf(field) + "(\\[0])?: .*")));
            }
            case "output" -> {
                String stored = Json.MAPPER.writeValueAsString(read(row, new Problems()));
                for (String field : row.fields()) {
                    JsonNode given = json(row.evidence().get(1)).findValue(nameOf(field));
                    assertThat(given).as(field).isNotNull();
                    assertThat(stored).doesNotContain("\"" + nameOf(field) + "\":" + given);
                }
            }
            default -> fail("unknown verdict in " + row);
        }
    }

    private static Job read(Row row, Problems problems) {
        ObjectNode job =
                json("'ID': 'j', 'TaskGroups': [{'Name': 'g', 'Tasks': [{'Name': 't', 'Driver': 'raw_exec'}]}]");
        String place = Map.of("job", "", "group", "/TaskGroups/0", "task", "/TaskGroups/0/Tasks/0")
                .get(row.evidence().getFirst());
        ((ObjectNode) job.at(place)).setAll(json(row.evidence().get(1)));
        return JobReader.read(job, problems);
    }

    private static ObjectNode json(String fields) {
        return (ObjectNode) Json.MAPPER.readTree("{" + fields.replace('\'', '"') + "}");
    }

    private static String nameOf(String field) {
        return COMPONENTS.containsKey(field)
                ? Json.fieldName(COMPONENTS.get(field))
                : field.substring(field.lastIndexOf('.') + 1);
    }

    /** The fields that need a row: all but the blocks that have none, which stand for their own fields. */
    private static Stream<String> fieldsOf(Class<?> type, Set<String> listed) {
        return Stream.of(type.getRecordComponents()).flatMap(component -> {
            String field = type.getSimpleName() + "." + component.getName();
            Class<?> content = contentOf(component);
            return content.isRecord() && !listed.contains(field) ? fieldsOf(content, listed) : Stream.of(field);
        });
    }

    private static void indexComponents(Class<?> type) {
        for (RecordComponent component : type.getRecordComponents()) {
            COMPONENTS.put(type.getSimpleName() + "." + component.getName(), component);
            if (contentOf(component).isRecord()) {
                indexComponents(contentOf(component));
            }
        }
    }

    /** A list's items, a map's values, or else the component's own type. */
    private static Class<?> contentOf(RecordComponent component) {
        return component.getGenericType() instanceof ParameterizedType generic
                        && List.of(generic.getActualTypeArguments()).getLast() instanceof Class<?> content
                ? content
                : component.getType();
    }
}
