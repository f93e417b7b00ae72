package dev.steppe.kit.openapi;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.steppe.kit.http.PublicJson;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.UnixNanos;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.introspect.ClassIntrospector;
import tools.jackson.databind.node.ObjectNode;

/** JSON Schemas of Java types, with the fields that the mapper really writes. Each record becomes a named component. */
final class JsonSchemaGenerator {
    private final ObjectNode components;
    private final Map<String, JavaType> typeByName = new HashMap<>();
    private final ClassIntrospector introspector = Json.MAPPER
            .serializationConfig()
            .classIntrospectorInstance()
            .forOperation(Json.MAPPER.serializationConfig());

    JsonSchemaGenerator(ObjectNode components) {
        this.components = components;
    }

    ObjectNode schemaOf(JavaType type) {
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(type.getRawClass());
        if (type.hasRawClass(ResponseEntity.class) || type.isReferenceType()) {
            return schemaOf(type.containedTypeOrUnknown(0));
        } else if (raw == byte[].class) {
            return typed("string").put("contentEncoding", "base64");
        } else if (type.isMapLikeType()) {
            return typed("object").set("additionalProperties", schemaOf(type.getContentType()));
        } else if (type.isContainerType()) {
            return typed("array").set("items", schemaOf(type.getContentType()));
        } else if (raw == Stream.class) {
            return typed("array").set("items", schemaOf(type.containedTypeOrUnknown(0)));
        } else if (raw.isEnum()) {
            return typed("string").set("enum", Json.MAPPER.valueToTree(raw.getEnumConstants()));
        }
        return raw.isRecord() ? reference(type) : scalar(raw);
    }

    static ObjectNode typed(String type) {
        return Json.object().put("type", type);
    }

    private static ObjectNode scalar(Class<?> raw) {
        if (raw == Duration.class) {
            return typed("integer").put("format", "int64").put("description", "Nanoseconds");
        } else if (raw == Instant.class) {
            return typed("string").put("format", "date-time");
        } else if (raw == Integer.class || raw == Long.class) {
            return typed("integer").put("format", "int64");
        } else if (Number.class.isAssignableFrom(raw)) {
            return typed("number");
        }
        return raw == String.class ? typed("string") : raw == Boolean.class ? typed("boolean") : Json.object();
    }

    private ObjectNode reference(JavaType type) {
        String name = name(type);
        if (!components.has(name)) {
            // The component is added before its properties, because a record may contain itself.
            addProperties(type, components.putObject(name).put("type", "object").putObject("properties"), List.of());
        }
        return Json.object().put("$ref", "#/components/schemas/" + name);
    }

    /** Generated clients name their classes after components, so a renamed record keeps its name with an annotation. */
    private String name(JavaType type) {
        JsonTypeName publishedName = type.getRawClass().getAnnotation(JsonTypeName.class);
        String baseName = publishedName != null
                ? publishedName.value()
                : ClassUtils.getShortName(type.getRawClass()).replace(".", "");
        String name = baseName;
        for (int number = 2; !typeByName.computeIfAbsent(name, _ -> type).equals(type); number++) {
            name = baseName + number;
        }
        return name;
    }

    private void addProperties(JavaType type, ObjectNode properties, List<String> ignored) {
        for (BeanPropertyDefinition property : introspector
                .introspectForSerialization(type, introspector.introspectClassAnnotations(type))
                .findProperties()) {
            AnnotatedMember member = property.getAccessor();
            if (member == null || ignored.contains(property.getName())) {
                continue;
            }
            if (member.hasAnnotation(JsonUnwrapped.class)) {
                JsonIgnoreProperties replaced = member.getAnnotation(JsonIgnoreProperties.class);
                addProperties(member.getType(), properties, replaced == null ? List.of() : List.of(replaced.value()));
            } else if (member.hasAnnotation(UnixNanos.class)) {
                properties.set(property.getName(), scalar(Duration.class).put("description", "Unix nanoseconds"));
            } else {
                properties.set(property.getName(), orNull(schemaOf(member.getType()), member));
            }
        }
    }

    private static ObjectNode orNull(ObjectNode schema, AnnotatedMember member) {
        if (!(member.getAnnotated() instanceof Method getter)
                || !(getter.getAnnotatedReturnType().isAnnotationPresent(Nullable.class)
                        || PublicJson.isNullWhenEmpty(member))) {
            return schema;
        }
        ObjectNode nullable = Json.object();
        nullable.putArray("anyOf").add(schema).add(typed("null"));
        return nullable;
    }
}
