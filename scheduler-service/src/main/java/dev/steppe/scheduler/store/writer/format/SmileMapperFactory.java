package dev.steppe.scheduler.store.writer.format;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.steppe.model.json.Json;
import java.lang.reflect.Executable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.dataformat.smile.SmileFactory;
import tools.jackson.dataformat.smile.SmileMapper;
import tools.jackson.dataformat.smile.SmileWriteFeature;
import tools.jackson.module.blackbird.BlackbirdModule;

/** The API's dialect in binary, set so that whatever it has written it reads back, and reads back equal. */
final class SmileMapperFactory {
    static final ObjectMapper MAPPER = Json.dialect(SmileMapper.builder(factory()))
            .annotationIntrospector(new KeepNulls())
            .addModule(new SimpleModule("instants").addSerializer(Instant.class, new InstantWriter()))
            .addModule(new BlackbirdModule())
            .build();

    private SmileMapperFactory() {}

    /**
     * Size limits are enforced on requests. A limit that was hit here would leave an entry that no replica could read
     * past.
     */
    private static SmileFactory factory() {
        return SmileFactory.builder()
                .enable(SmileWriteFeature.CHECK_SHARED_STRING_VALUES)
                .disable(TokenStreamFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNameLength(Integer.MAX_VALUE)
                        .maxStringLength(Integer.MAX_VALUE)
                        .maxNumberLength(Integer.MAX_VALUE)
                        .maxNestingDepth(Integer.MAX_VALUE)
                        .build())
                .build();
    }

    /** The dialect reads a null text or list as an empty one, which would make a replayed row differ from the first. */
    private static final class KeepNulls extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1;

        @Override
        public JsonSetter.Value findSetterInfo(MapperConfig<?> config, Annotated member) {
            boolean nullable = member instanceof AnnotatedParameter parameter
                    && parameter.getMember() instanceof Executable creator
                    && creator.getAnnotatedParameterTypes()[parameter.getIndex()].isAnnotationPresent(Nullable.class);
            return nullable ? JsonSetter.Value.forValueNulls(Nulls.SET) : super.findSetterInfo(config, member);
        }
    }

    /** Nanoseconds where they fit in a long, and text beyond. The dialect reads both. */
    private static final class InstantWriter extends ValueSerializer<Instant> {
        private static final long NANOS_PER_SECOND = 1_000_000_000;

        @Override
        public void serialize(Instant value, JsonGenerator out, SerializationContext context) {
            if (Math.abs(value.getEpochSecond()) < Long.MAX_VALUE / NANOS_PER_SECOND) {
                out.writeNumber(value.getEpochSecond() * NANOS_PER_SECOND + value.getNano());
            } else {
                out.writeString(value.toString());
            }
        }
    }
}
