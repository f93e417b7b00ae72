package dev.steppe.gotemplate.sprig;

import static dev.steppe.gotemplate.TemplateFunction.ANY;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.JsonCodec;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.TemplateRenderBudget;
import dev.steppe.gotemplate.TemplateStruct;
import dev.steppe.gotemplate.TemplateValueOperations;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.commons.codec.binary.Base32;
import org.jspecify.annotations.Nullable;

/** Sprig's functions on any value: defaults, types, copies and encodings. */
final class SprigValues {
    private SprigValues() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("default", 1, 2, args -> args.size() == 2 && isSet(args.get(1)) ? args.get(1) : args.get(0));
        sprig.add("empty", 1, args -> !isSet(args.get(0)));
        sprig.add(
                "coalesce",
                0,
                ANY,
                args -> args.from(0).stream()
                        .filter(SprigValues::isSet)
                        .findFirst()
                        .orElse(null));
        sprig.add("all", 0, ANY, args -> args.from(0).stream().allMatch(SprigValues::isSet));
        sprig.add("any", 0, ANY, args -> args.from(0).stream().anyMatch(SprigValues::isSet));
        sprig.add("ternary", 3, args -> args.get(isSet(args.get(2)) ? 0 : 1));
        sprig.add("fail", 1, args -> {
            throw args.error(TemplateException.quote(args.text(0)));
        });
        sprig.add("typeOf", 1, args -> TemplateValueOperations.goTypeOf(args.get(0)));
        sprig.add("kindOf", 1, args -> kindOf(args.get(0)));
        sprig.add("typeIs typeIsLike", 2, args -> typeName(args).equals(TemplateValueOperations.goTypeOf(args.get(1))));
        sprig.add("kindIs", 2, args -> typeName(args).equals(kindOf(args.get(1))));
        sprig.add("deepEqual", 2, args -> deepEqual(args.get(0), args.get(1), args.budget(), 0));
        sprig.add("deepCopy mustDeepCopy", 1, args -> deepCopy(args.get(0), args.budget(), 0));
        sprig.alias("toJson mustToJson", "toJSON");
        sprig.alias("toPrettyJson mustToPrettyJson", "toJSONPretty");
        sprig.alias("toRawJson mustToRawJson", "toUnescapedJSON");
        sprig.alias("mustFromJson", "parseJSON");
        sprig.add("fromJson", 1, JsonCodec::parseJsonLeniently);
        sprig.alias("b64enc", "base64Encode");
        sprig.alias("b64dec", "base64Decode");
        sprig.add("b32enc", 1, args -> new Base32().encodeToString(LosslessUtf8Codec.encode(args.text(0))));
        sprig.add("b32dec", 1, args -> {
            if (!new Base32().isInAlphabet(args.text(0))) {
                throw args.error("the text is not valid Base32");
            }
            return LosslessUtf8Codec.decode(new Base32().decode(args.text(0)));
        });
    }

    static boolean isSet(@Nullable Object value) {
        return TemplateValueOperations.isTrue(TemplateValueOperations.scalar(value));
    }

    static boolean deepEqual(@Nullable Object one, @Nullable Object other, TemplateRenderBudget budget, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        budget.charge(TemplateValueOperations.scalar(one) instanceof String text ? 4 + text.length() / 16 : 4);
        Map<String, ?> left = TemplateValueOperations.asMap(one);
        Map<String, ?> right = TemplateValueOperations.asMap(other);
        if (left != null && right != null) {
            return left.size() == right.size()
                    && left.keySet().stream()
                            .allMatch(key -> right.containsKey(key)
                                    && deepEqual(left.get(key), right.get(key), budget, depth + 1));
        }
        if (one instanceof List<?> first && other instanceof List<?> second) {
            return first.size() == second.size()
                    && IntStream.range(0, first.size())
                            .allMatch(i -> deepEqual(first.get(i), second.get(i), budget, depth + 1));
        }
        return TemplateValueOperations.same(one, other) && one instanceof Double == other instanceof Double;
    }

    private static @Nullable Object deepCopy(@Nullable Object value, TemplateRenderBudget budget, int depth) {
        TemplateRenderBudget.requireDepth(depth);
        budget.chargeForItems(2);
        Map<String, ?> map = TemplateValueOperations.asMap(value);
        if (map != null) {
            Map<String, @Nullable Object> copy = new TreeMap<>(map);
            copy.replaceAll((_, item) -> deepCopy(item, budget, depth + 1));
            return copy;
        }
        return value instanceof List<?> list
                ? list.stream().map(item -> deepCopy(item, budget, depth + 1)).toList()
                : value;
    }

    /** Templates here have one type of integer, which answers to both of Go's names. */
    private static String typeName(FunctionArguments args) {
        return args.text(0).equals("int64") ? "int" : args.text(0);
    }

    private static String kindOf(@Nullable Object value) {
        return switch (value) {
            case null -> "invalid";
            case List<?> _ -> "slice";
            case TemplateStruct _ -> "struct";
            default -> TemplateValueOperations.typeOf(value);
        };
    }
}
