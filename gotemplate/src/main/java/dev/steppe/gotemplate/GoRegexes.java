package dev.steppe.gotemplate;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import java.util.function.Consumer;

/** Regular expressions as Go has them: RE2's syntax, and time that grows only with the text. */
public final class GoRegexes {
    private static final Pattern REFERENCE = Pattern.compile("\\$(?:(\\$)|\\{(\\w+)\\}|(\\w+))");

    private GoRegexes() {}

    public static Matcher matcher(FunctionArguments args, String expression, String text) {
        try {
            Pattern pattern = args.host().compileRegex(expression);
            args.budget().charge((long) pattern.programSize() * (text.length() + 20));
            return pattern.matcher(text);
        } catch (IllegalArgumentException e) {
            throw args.error(String.valueOf(e.getMessage()));
        }
    }

    public static String replaceAll(FunctionArguments args, String expression, String replacement, String text) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        int[] at = {0};
        forEachMatch(args, expression, text, -1, match -> {
            args.budget().charge(replacement.length());
            out.add(text.substring(at[0], match.start()));
            expand(replacement, match, out);
            at[0] = match.end();
        });
        out.add(text.substring(at[0]));
        return out.toString();
    }

    /** Skips an empty match right after another, as Go does. A negative {@code most} stands for all. */
    public static void forEachMatch(
            FunctionArguments args, String expression, String text, long most, Consumer<Matcher> action) {
        Matcher match = matcher(args, expression, text);
        long left = most;
        for (int previousEnd = -1; left != 0 && match.find(); previousEnd = match.end()) {
            // A failed attempt may have looked at all the rest of the text.
            args.budget().charge(20 + (text.length() - previousEnd) / 16);
            if (match.end() > previousEnd) {
                action.accept(match);
                left--;
            }
        }
    }

    private static void expand(String replacement, Matcher match, BoundedStringBuilder out) {
        Matcher reference = REFERENCE.matcher(replacement);
        int at = 0;
        for (; reference.find(); at = reference.end()) {
            out.add(replacement.substring(at, reference.start()));
            String name = reference.group(2) == null ? reference.group(3) : reference.group(2);
            out.add(name == null ? "$" : group(match, name));
        }
        out.add(replacement.substring(at));
    }

    private static String group(Matcher match, String name) {
        int number = name.matches("\\d{1,4}")
                ? Integer.parseInt(name)
                : match.pattern().namedGroups().getOrDefault(name, Integer.MAX_VALUE);
        return number > match.groupCount() ? "" : requireNonNullElse(match.group(number), "");
    }
}
