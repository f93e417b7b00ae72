package dev.steppe.kit.http;

import dev.steppe.model.job.Artifact;
import dev.steppe.model.job.Job;
import dev.steppe.model.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

/**
 * Writes the public API's replies. The job model keeps some blocks as free-form maps, which are empty when the job has
 * no such block. A typed client would read {@code {}} as a block with default values and send that back, so they go out
 * as null. Stored rows, calls between services and submit policies keep the empty map.
 */
public final class PublicJson {
    public static final JsonMapper MAPPER = Json.dialect(JsonMapper.builder())
            .annotationIntrospector(new AbsentBlocks())
            .build();

    private PublicJson() {}

    /** Whether this is the accessor of a {@code Map<String, Object>} in the job model, or of an artifact's options. */
    public static boolean isNullWhenEmpty(AnnotatedMember member) {
        Class<?> owner = member.getDeclaringClass();
        return owner.getPackageName().equals(Job.class.getPackageName())
                && member.getType().isMapLikeType()
                && (member.getType().getContentType().isJavaLangObject() || owner == Artifact.class);
    }

    private static final class AbsentBlocks extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1;

        @Override
        public @Nullable Object findSerializer(MapperConfig<?> config, Annotated annotated) {
            return annotated instanceof AnnotatedMember member && isNullWhenEmpty(member)
                    ? new NullWhenEmpty()
                    : super.findSerializer(config, annotated);
        }
    }

    private static final class NullWhenEmpty extends ValueSerializer<Map<?, ?>> {
        @Override
        public void serialize(Map<?, ?> block, JsonGenerator out, SerializationContext context) {
            context.writeValue(out, block.isEmpty() ? null : block);
        }
    }
}
