package dev.steppe.gotemplate;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** {@code toYAML} and {@code parseYAML}. */
final class YamlCodec {
    private static final int MAX_LENGTH = 1024 * 1024;

    private YamlCodec() {}

    static String write(FunctionArguments args) {
        DumperOptions options = new DumperOptions();
        options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        return new Yaml(new GoRepresenter(options), options)
                .dump(JsonCodec.plain(args))
                .strip();
    }

    /** Reads the first document. */
    static @Nullable Object parse(FunctionArguments args) {
        if (args.text(0).isEmpty()) {
            return new TreeMap<>();
        }
        args.budget().charge(20L * args.text(0).length());
        LoaderOptions limits = new LoaderOptions();
        limits.setCodePointLimit(MAX_LENGTH);
        limits.setWarnOnDuplicateKeys(false);
        DumperOptions unused = new DumperOptions();
        Yaml yaml = new Yaml(new SafeConstructor(limits), new Representer(unused), unused, limits, new PlainResolver());
        try {
            Iterator<Object> documents = yaml.loadAll(args.text(0)).iterator();
            return documents.hasNext() ? convert(documents.next(), args.budget(), 0) : null;
        } catch (YAMLException | ClassCastException _) {
            // The parser's own message would quote the text.
            throw args.error("the YAML is malformed, or beyond the limits on depth, size and aliases");
        }
    }

    private static @Nullable Object convert(@Nullable Object value, TemplateRenderBudget budget, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        budget.chargeForItems(4);
        return switch (value) {
            case null -> null;
            case Map<?, ?> map -> {
                Map<String, @Nullable Object> converted = new TreeMap<>();
                map.forEach((key, item) -> converted.put(
                        GoValuePrinter.print(convert(key, budget, depth + 1)), convert(item, budget, depth + 1)));
                yield converted;
            }
            case Collection<?> items -> {
                List<@Nullable Object> converted = new ArrayList<>();
                items.forEach(item -> converted.add(convert(item, budget, depth + 1)));
                yield converted;
            }
            case Integer number -> number.longValue();
            case BigInteger number -> number.doubleValue();
            case byte[] binary -> LosslessUtf8Codec.decode(binary);
            case String _, Boolean _, Long _, Double _ -> value;
            default -> throw new YAMLException("a tag that templates have no type for");
        };
    }

    /** As in Go, a date and a number in base 60, such as the ports {@code 80:22}, stay text. */
    private static final class PlainResolver extends Resolver {
        @Override
        public Tag resolve(NodeId kind, @Nullable String value, boolean implicit) {
            Tag tag = super.resolve(kind, value, implicit);
            return tag.equals(Tag.TIMESTAMP) || (value != null && value.contains(":")) ? Tag.STR : tag;
        }
    }

    /** Puts double quotes around text that would otherwise read as another type, where the library puts single ones. */
    private static final class GoRepresenter extends Representer {
        private final Resolver resolver = new Resolver();

        GoRepresenter(DumperOptions options) {
            super(options);
        }

        @Override
        protected Node representScalar(Tag tag, String value, DumperOptions.ScalarStyle style) {
            boolean ambiguous = tag.equals(Tag.STR)
                    && (value.matches("[yYnN]")
                            || !resolver.resolve(NodeId.scalar, value, true).equals(Tag.STR));
            return super.representScalar(tag, value, ambiguous ? DumperOptions.ScalarStyle.DOUBLE_QUOTED : style);
        }
    }
}
