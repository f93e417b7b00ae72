package dev.steppe.scheduler.store.writer.format;

import dev.steppe.scheduler.store.schema.allocation.Allocation;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JavaType;

/**
 * Stores an allocation as its difference from the one before, since siblings differ in little but their ID and node.
 * Reading makes equal parts one object again. One instance serves one thread.
 */
final class AllocationDeltaCodec {
    private static final RecordComponent[] COMPONENTS = Allocation.class.getRecordComponents();
    private static final List<JavaType> TYPES = Arrays.stream(COMPONENTS)
            .map(part -> SmileMapperFactory.MAPPER.constructType(part.getGenericType()))
            .toList();
    private static final Map<String, Integer> POSITIONS = IntStream.range(0, COMPONENTS.length)
            .boxed()
            .collect(Collectors.toMap(at -> COMPONENTS[at].getName(), at -> at));
    private static final Constructor<?> CONSTRUCTOR = canonicalConstructor();

    /** A direct-mapped cache: it finds nearly all the sharing that a full table would, in a fixed half megabyte. */
    private final @Nullable Object[] recent = new Object[1 << 17];

    /** In the order of the record's components. It runs for every allocation written, so it avoids reflection. */
    static @Nullable Object[] partsOf(Allocation it) {
        return new Object[] {
            it.id(),
            it.job(),
            it.release(),
            it.jobVersion(),
            it.group(),
            it.index(),
            it.nodeId(),
            it.evalId(),
            it.grant(),
            it.metrics(),
            it.desired(),
            it.desiredDescription(),
            it.transition(),
            it.deploymentId(),
            it.canary(),
            it.stray(),
            it.lineage(),
            it.report(),
            it.createIndex(),
            it.modifyIndex(),
            it.allocModifyIndex(),
            it.createTime(),
            it.modifyTime()
        };
    }

    static void writeDifference(JsonGenerator out, @Nullable Object[] previous, @Nullable Object[] parts) {
        out.writeStartObject();
        for (int at = 0; at < parts.length; at++) {
            if (!Objects.equals(previous[at], parts[at])) {
                out.writePOJOProperty(COMPONENTS[at].getName(), parts[at]);
            }
        }
        out.writeEndObject();
    }

    /** Changes {@code parts}, those of the allocation before, into those of the next. */
    Allocation readDifference(JsonParser in, @Nullable Object[] parts) {
        for (String name = in.nextName(); name != null; name = in.nextName()) {
            in.nextToken();
            Integer at = POSITIONS.get(name);
            if (at == null) {
                in.skipChildren();
            } else {
                parts[at] = shared(readPart(in, at));
            }
        }
        return assemble(parts);
    }

    /** Most of what differs is text, for which looking a deserializer up would cost more than the reading. */
    private static @Nullable Object readPart(JsonParser in, int at) {
        JavaType type = TYPES.get(at);
        return in.hasToken(JsonToken.VALUE_STRING) && type.hasRawClass(String.class)
                ? in.getString()
                : in.readValueAs(type);
    }

    /** Swaps each of {@code parts} for an equal one that was read lately. */
    Allocation share(@Nullable Object[] parts) {
        for (int at = 0; at < parts.length; at++) {
            parts[at] = shared(parts[at]);
        }
        return assemble(parts);
    }

    private @Nullable Object shared(@Nullable Object part) {
        if (part == null || part instanceof Number) {
            return part;
        }
        int hash = part.hashCode();
        int slot = (hash ^ hash >>> 16) & (recent.length - 1);
        if (!part.equals(recent[slot])) {
            recent[slot] = part;
        }
        return recent[slot];
    }

    private static Allocation assemble(@Nullable Object[] parts) {
        try {
            return (Allocation) CONSTRUCTOR.newInstance(parts);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot put an allocation together", e);
        }
    }

    private static Constructor<?> canonicalConstructor() {
        try {
            return Allocation.class.getConstructor(
                    Arrays.stream(COMPONENTS).map(RecordComponent::getType).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new LinkageError("every record has a canonical constructor", e);
        }
    }
}
