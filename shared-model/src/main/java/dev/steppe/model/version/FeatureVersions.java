package dev.steppe.model.version;

import dev.steppe.model.json.Json;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The feature versions that this release knows, and the search for what a value uses of {@link SinceFeatureVersion}. */
public final class FeatureVersions {
    /** The first release's version, and that of a cluster whose journal names none. */
    public static final int FIRST = 1;

    /** The newest version that this release knows. */
    public static final int CURRENT = 2;

    private static final ClassValue<List<Component>> COMPONENTS = new ClassValue<>() {
        @Override
        protected List<Component> computeValue(Class<?> type) {
            return Stream.of(type.getRecordComponents())
                    .map(part -> {
                        Method accessor = part.getAccessor();
                        accessor.setAccessible(true);
                        return new Component(Json.fieldName(part), since(part), accessor);
                    })
                    .toList();
        }
    };

    private record Component(String name, int since, Method accessor) {
        @Nullable
        Object valueIn(Record owner) {
            try {
                return accessor.invoke(owner);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("cannot read " + accessor, e);
            }
        }
    }

    /**
     * One use of something that needs a feature version.
     *
     * @param path where it is, in the API's field names, such as {@code .TaskGroups[0].Tasks[1].Actions}
     */
    public record FeatureUse(String path, int since) {
        /** Why a cluster refuses this use in {@code subject}, such as "the job", and how to enable it. */
        public String refusal(String subject, int clusterVersion) {
            String feature = path.isEmpty() ? subject : path.substring(1) + " in " + subject;
            return "%s needs feature version %d, and this cluster is at version %d; upgrade every member, then run `steppe cluster upgrade`"
                    .formatted(feature, since, clusterVersion);
        }

        private FeatureUse below(String parent) {
            return new FeatureUse(parent + path, since);
        }
    }

    private FeatureVersions() {}

    /** The version that brought a row type, a record component or the field of an enum constant. */
    public static int since(AnnotatedElement element) {
        SinceFeatureVersion mark = element.getAnnotation(SinceFeatureVersion.class);
        return mark == null ? FIRST : mark.value();
    }

    public static int since(Enum<?> constant) {
        try {
            return since(constant.getDeclaringClass().getField(constant.name()));
        } catch (NoSuchFieldException e) {
            throw new LinkageError("every enum constant is a field", e);
        }
    }

    /** The first thing in {@code value} that {@code version} lacks. At the current version nothing is searched. */
    public static Optional<FeatureUse> firstUseBeyond(int version, Object value) {
        return version >= CURRENT ? Optional.empty() : Optional.ofNullable(search(version, value));
    }

    private static @Nullable FeatureUse search(int version, @Nullable Object value) {
        return switch (value) {
            case Record row -> searchComponents(version, row);
            case Enum<?> constant ->
                since(constant) > version ? new FeatureUse(" = " + Json.name(constant), since(constant)) : null;
            case Collection<?> items -> searchItems(version, items);
            case Map<?, ?> entries -> searchEntries(version, entries);
            case null, default -> null;
        };
    }

    private static @Nullable FeatureUse searchComponents(int version, Record row) {
        for (Component component : COMPONENTS.get(row.getClass())) {
            Object value = component.valueIn(row);
            FeatureUse use = component.since() > version && !isUnused(value)
                    ? new FeatureUse("", component.since())
                    : search(version, value);
            if (use != null) {
                return use.below("." + component.name());
            }
        }
        int since = since(row.getClass());
        return since > version ? new FeatureUse("", since) : null;
    }

    private static @Nullable FeatureUse searchItems(int version, Collection<?> items) {
        int index = 0;
        for (Object item : items) {
            FeatureUse use = search(version, item);
            if (use != null) {
                return use.below("[" + index + "]");
            }
            index++;
        }
        return null;
    }

    private static @Nullable FeatureUse searchEntries(int version, Map<?, ?> entries) {
        for (Map.Entry<?, ?> entry : entries.entrySet()) {
            FeatureUse inKey = search(version, entry.getKey());
            FeatureUse use = inKey != null ? inKey : search(version, entry.getValue());
            if (use != null) {
                return use.below("[" + entry.getKey() + "]");
            }
        }
        return null;
    }

    private static boolean isUnused(@Nullable Object value) {
        return switch (value) {
            case null -> true;
            case Boolean flag -> !flag;
            case Number number -> number.doubleValue() == 0;
            case Duration duration -> duration.isZero();
            case String text -> text.isEmpty();
            case Collection<?> items -> items.isEmpty();
            case Map<?, ?> entries -> entries.isEmpty();
            default -> false;
        };
    }
}
