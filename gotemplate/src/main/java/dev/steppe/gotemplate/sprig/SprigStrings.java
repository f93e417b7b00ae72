package dev.steppe.gotemplate.sprig;

import static dev.steppe.gotemplate.TemplateFunction.ANY;

import com.google.re2j.Pattern;
import dev.steppe.gotemplate.BoundedStringBuilder;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.GoLiterals;
import dev.steppe.gotemplate.GoRegexes;
import dev.steppe.gotemplate.GoTypedMap;
import dev.steppe.gotemplate.GoValuePrinter;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateRenderBudget;
import dev.steppe.gotemplate.TextFunctions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.WordUtils;
import org.jspecify.annotations.Nullable;

/** Sprig's functions on strings. */
final class SprigStrings {
    private SprigStrings() {}

    static void addTo(SprigFunctions sprig) {
        sprig.alias("lower", "toLower");
        sprig.alias("upper", "toUpper");
        sprig.alias("title", "toTitle");
        sprig.alias("trim", "trimSpace");
        sprig.alias("trimAll trimall", "trim");
        sprig.alias("trimPrefix", "trimPrefix");
        sprig.alias("trimSuffix", "trimSuffix");
        sprig.add("hello", 0, _ -> "Hello!");
        sprig.add("untitle", 1, args -> WordUtils.uncapitalize(args.text(0)));
        sprig.add("swapcase", 1, args -> WordUtils.swapCase(args.text(0)));
        sprig.add("initials", 1, args -> WordUtils.initials(args.text(0)));
        sprig.add("snakecase", 1, args -> LetterCases.separated(args.text(0), "_"));
        sprig.add("kebabcase", 1, args -> LetterCases.separated(args.text(0), "-"));
        sprig.add("camelcase", 1, args -> LetterCases.camel(args.text(0)));
        sprig.add("nospace", 1, args -> StringUtils.deleteWhitespace(args.text(0)));
        sprig.add("hasPrefix", 2, args -> args.text(1).startsWith(args.text(0)));
        sprig.add("hasSuffix", 2, args -> args.text(1).endsWith(args.text(0)));
        sprig.add("contains", 2, args -> TextFunctions.contains(args, args.text(1), args.text(0)));
        sprig.add("plural", 3, args -> args.text(args.integer(2) == 1 ? 0 : 1));
        sprig.add(
                "trunc",
                2,
                args -> args.integer(0) < 0
                        ? bytes(args.text(1), byteLength(args.text(1)) + args.integer(0), Long.MAX_VALUE)
                        : bytes(args.text(1), 0, args.integer(0)));
        sprig.add(
                "substr",
                3,
                args -> bytes(args.text(2), args.integer(0), args.integer(1) < 0 ? Long.MAX_VALUE : args.integer(1)));
        sprig.add("abbrev", 2, args -> abbreviate(args.text(1), 0, small(args, 0)));
        sprig.add("abbrevboth", 3, args -> abbreviate(args.text(2), small(args, 0), small(args, 1)));
        addLayout(sprig);
        addSplitting(sprig);
        addRegexes(sprig);
    }

    private static void addLayout(SprigFunctions sprig) {
        sprig.add("repeat", 2, args -> repeat(args.text(1), args.integer(0)));
        sprig.add("replace", 3, args -> {
            String replaced = TextFunctions.join(args.text(1), TextFunctions.split(args, args.text(0), args.text(2)));
            return args.text(0).isEmpty()
                    ? args.text(1) + replaced + (replaced.isEmpty() ? "" : args.text(1))
                    : replaced;
        });
        sprig.add("indent", 2, SprigStrings::indent);
        sprig.add("nindent", 2, args -> "\n" + indent(args));
        sprig.add("wrap", 2, args -> wrap(args, "\n", false));
        sprig.add("wrapWith", 3, args -> wrap(args, args.text(1).isEmpty() ? "\n" : args.text(1), true));
        sprig.add("cat", 0, ANY, args -> TextFunctions.join(" ", strings(args, args.from(0))));
        sprig.add(
                "quote",
                0,
                ANY,
                args -> TextFunctions.join(
                        " ",
                        strings(args, args.from(0)).stream()
                                .map(GoLiterals::quote)
                                .toList()));
        sprig.add(
                "squote",
                0,
                ANY,
                args -> TextFunctions.join(
                        " ",
                        strings(args, args.from(0)).stream()
                                .map(text -> "'" + text + "'")
                                .toList()));
    }

    private static void addSplitting(SprigFunctions sprig) {
        sprig.add("join", 2, args -> TextFunctions.join(args.text(0), strings(args, args.get(1))));
        sprig.add("toString", 1, args -> GoValuePrinter.print(args.get(0)));
        sprig.add("toStrings", 1, args -> strings(args, args.get(0)));
        sprig.add(
                "sortAlpha",
                1,
                args -> strings(args, args.get(0)).stream().sorted().toList());
        sprig.add("splitList", 2, args -> TextFunctions.split(args, args.text(0), args.text(1)));
        sprig.add("split", 2, args -> numbered(args, -1));
        sprig.add("splitn", 3, args -> numbered(args, args.integer(1)));
    }

    private static void addRegexes(SprigFunctions sprig) {
        sprig.alias("regexMatch mustRegexMatch", "regexMatch");
        sprig.add("regexFind mustRegexFind", 2, args -> String.join("", findAll(args, 1)));
        sprig.add("regexFindAll mustRegexFindAll", 3, args -> findAll(args, args.integer(2)));
        sprig.add(
                "regexReplaceAll mustRegexReplaceAll",
                3,
                args -> GoRegexes.replaceAll(args, args.text(0), args.text(2), args.text(1)));
        sprig.add(
                "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
                3,
                args -> GoRegexes.replaceAll(args, args.text(0), args.text(2).replace("$", "$$"), args.text(1)));
        sprig.add("regexSplit mustRegexSplit", 3, SprigStrings::regexSplit);
        sprig.add("regexQuoteMeta", 1, args -> Pattern.quote(args.text(0)));
    }

    /** The items of a list, or a lone value, as text. Missing values are left out. */
    static List<String> strings(FunctionArguments args, @Nullable Object value) {
        List<String> texts = new ArrayList<>();
        for (Object item : value instanceof List<?> list ? list : Collections.singletonList(value)) {
            args.budget().chargeStep();
            if (item != null) {
                texts.add(GoValuePrinter.print(item));
                args.budget().chargeForValue(texts.getLast());
            }
        }
        return texts;
    }

    private static int small(FunctionArguments args, int index) {
        return Math.clamp(args.integer(index), -1, TemplateRenderBudget.MAX_TEXT_LENGTH);
    }

    private static int byteLength(String text) {
        return LosslessUtf8Codec.encode(text).length;
    }

    /** Go counts a string's positions in bytes. */
    private static String bytes(String text, long from, long to) {
        byte[] all = LosslessUtf8Codec.encode(text);
        return LosslessUtf8Codec.decode(
                Arrays.copyOfRange(all, Math.clamp(from, 0, all.length), Math.clamp(to, 0, all.length)));
    }

    private static String abbreviate(String text, int offset, int width) {
        return width < (offset > 0 ? 7 : 4) ? text : StringUtils.abbreviate(text, offset, width);
    }

    private static String repeat(String piece, long times) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        out.repeat(piece, times);
        return out.toString();
    }

    private static String indent(FunctionArguments args) {
        String margin = repeat(" ", args.integer(0));
        return margin + TextFunctions.join("\n" + margin, TextFunctions.split(args, "\n", args.text(1)));
    }

    private static String wrap(FunctionArguments args, String lineBreak, boolean cutsLongWords) {
        String text = args.text(args.size() - 1);
        int width = Math.max(1, small(args, 0));
        args.budget().chargeForItems(text.length() / 4);
        // A line and the one after it hold at least a width of the text between them.
        TemplateRenderBudget.requireLength((2L * text.length() / width + 1) * lineBreak.length());
        return WordUtils.wrap(text, width, lineBreak, cutsLongWords);
    }

    /** The pieces under the keys {@code _0}, {@code _1} and so on. The last of {@code most} holds all the rest. */
    private static GoTypedMap numbered(FunctionArguments args, long most) {
        List<String> pieces = TextFunctions.split(args, args.text(0), args.text(args.size() - 1));
        args.budget().chargeForItems(2L * pieces.size());
        Map<String, String> byNumber = new HashMap<>();
        for (int i = 0; i < pieces.size() && i != most; i++) {
            byNumber.put(
                    "_" + i,
                    i == most - 1 ? TextFunctions.join(args.text(0), pieces.subList(i, pieces.size())) : pieces.get(i));
        }
        return GoTypedMap.ofStrings(byNumber);
    }

    private static List<String> findAll(FunctionArguments args, long most) {
        List<String> found = new ArrayList<>();
        GoRegexes.forEachMatch(args, args.text(0), args.text(1), most, match -> found.add(match.group()));
        return found;
    }

    private static List<String> regexSplit(FunctionArguments args) {
        String text = args.text(1);
        long most = args.integer(2);
        List<String> pieces = new ArrayList<>();
        int[] at = {0};
        GoRegexes.forEachMatch(args, args.text(0), text, -1, match -> {
            if (match.end() > 0 && match.start() < text.length() && pieces.size() != most - 1) {
                pieces.add(text.substring(at[0], match.start()));
                at[0] = match.end();
            }
        });
        pieces.add(text.substring(at[0]));
        return most == 0 ? List.of() : pieces;
    }
}
