package dev.steppe.scheduler.store.writer.format;

import dev.steppe.model.version.FeatureVersions;
import dev.steppe.scheduler.store.schema.config.FeatureVersionRow;
import dev.steppe.scheduler.store.state.ClusterState;
import dev.steppe.scheduler.store.state.TableRegistry;
import dev.steppe.scheduler.store.table.Table;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Fills any record with seeded values, so that a new table or field is covered without a word in these tests. */
public final class RandomRowGenerator {
    private final Random random;

    public RandomRowGenerator(long seed) {
        random = new Random(seed);
    }

    /** A state with one row in every table. */
    public ClusterState state() {
        ClusterState state = ClusterState.EMPTY.at(1_000);
        for (Table<?, ?> table : TableRegistry.TABLES) {
            state = withRow(state, table);
        }
        return state;
    }

    public <V> V of(Class<V> type) {
        return type.cast(any(type));
    }

    private <K extends Comparable<? super K>, V> ClusterState withRow(ClusterState state, Table<K, V> table) {
        return state.load(table, List.of(of(table.rowType())), 1 + random.nextInt(1_000));
    }

    private Object any(Type type) {
        if (type instanceof ParameterizedType generic) {
            Type[] of = generic.getActualTypeArguments();
            Class<?> raw = (Class<?>) generic.getRawType();
            if (Map.class.isAssignableFrom(raw)) {
                return new TreeMap<>(Map.of(any(of[0]), any(of[1])));
            }
            return Set.class.isAssignableFrom(raw) ? new TreeSet<>(Set.of(any(of[0]))) : List.of(any(of[0]));
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isEnum()) {
            return plain.getEnumConstants()[random.nextInt(plain.getEnumConstants().length)];
        }
        if (plain == FeatureVersionRow.class) {
            return new FeatureVersionRow(FeatureVersions.CURRENT, 1);
        }
        return plain.isRecord() ? anyRecord(plain) : scalar(plain);
    }

    private Object scalar(Class<?> type) {
        return switch (type.getSimpleName()) {
            case "String" -> "é" + random.nextInt(1_000);
            case "int", "Integer" -> 1 + random.nextInt(1_000);
            case "long", "Long" -> 1L + random.nextInt(1_000);
            case "double", "Double" -> random.nextDouble();
            case "boolean", "Boolean" -> random.nextBoolean();
            case "Duration" -> Duration.ofNanos(random.nextLong(Long.MAX_VALUE));
            case "Instant" -> Instant.EPOCH.plusNanos(random.nextLong(Long.MAX_VALUE));
            case "Object" -> List.of("text", 7, 0.5, true, Map.of("deep", 1L << 40));
            default -> throw new IllegalArgumentException("teach AnyRows to make a " + type);
        };
    }

    private Object anyRecord(Class<?> type) {
        RecordComponent[] parts = type.getRecordComponents();
        Object[] values = Arrays.stream(parts)
                .map(part -> part.getAnnotatedType().isAnnotationPresent(Nullable.class) && random.nextInt(4) == 0
                        ? null
                        : any(part.getGenericType()))
                .toArray();
        try {
            Constructor<?> constructor = type.getDeclaredConstructor(
                    Arrays.stream(parts).map(RecordComponent::getType).toArray(Class<?>[]::new));
            constructor.setAccessible(true);
            return constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot make a " + type, e);
        }
    }
}
