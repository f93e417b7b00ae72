package dev.steppe.scheduler.store.writer.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.json.Json;
import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.Table;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The listing was taken from the first release's classes. Never change it. */
class StoredShapeTest {
    private final Set<String> unmarked = new TreeSet<>();
    private final Set<Class<?>> enclosing = new HashSet<>();

    @Test
    void whateverTheFirstReleaseDidNotStoreIsMarkedAndNothingThatItStoredIsGone() throws Exception {
        List<String> released = Files.readAllLines(
                Path.of(getClass().getResource("/formats/1/shape.txt").toURI()));

        for (Table<?, ?> table : TableRegistry.TABLES) {
            if (isUnmarked(table.name(), FeatureVersions.since(table.rowType()))) {
                list(table.name() + "(key)", table.keyType());
                list(table.name(), table.rowType());
            }
        }

        assertThat(unmarked.stream().filter(line -> !released.contains(line)))
                .as(
                        "new in the stored rows; mark the component, enum constant or table's row type with @SinceFeatureVersion")
                .isEmpty();
        assertThat(released.stream().filter(line -> !unmarked.contains(line)))
                .as("stored by the first release, and now renamed, retyped, removed or marked")
                .isEmpty();
    }

    private void list(String path, Type type) {
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            if (arguments.length == 2 && arguments[0] != String.class) {
                list(path + "(key)", arguments[0]);
            }
            list(path + (arguments.length == 2 ? "{}" : "[]"), arguments[arguments.length - 1]);
            return;
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isEnum()) {
            for (Object constant : plain.getEnumConstants()) {
                if (isUnmarked(path, FeatureVersions.since((Enum<?>) constant))) {
                    unmarked.add(path + " = " + Json.name((Enum<?>) constant));
                }
            }
        } else if (!plain.isRecord()) {
            unmarked.add(path + ": " + plain.getSimpleName());
        } else if (enclosing.add(plain)) {
            for (RecordComponent component : plain.getRecordComponents()) {
                if (isUnmarked(path, FeatureVersions.since(component))) {
                    list(path + "." + Json.fieldName(component), component.getGenericType());
                }
            }
            enclosing.remove(plain);
        } else {
            unmarked.add(path + ": recursive");
        }
    }

    private static boolean isUnmarked(String path, int since) {
        assertThat(since).as("a mark in " + path).isBetween(FeatureVersions.FIRST, FeatureVersions.CURRENT);
        return since == FeatureVersions.FIRST;
    }
}
