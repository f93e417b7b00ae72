package dev.steppe.jobspec.internal.value;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.model.Problems;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.List;
import java.util.SortedMap;

/** An immutable HCL value. None can be built beyond the limits, so walking one is always safe. */
public sealed interface Value permits Value.Null, Value.Bool, Value.Text, Num, Sequence, Mapping {
    /** For messages: "a string", "a list". */
    String kindName();

    /** The size as {@link HclLimits} counts it. A part that is shared counts each time that it occurs. */
    default long size() {
        return HclLimits.ITEM_SIZE;
    }

    default int depth() {
        return 0;
    }

    default boolean isNull() {
        return this instanceof Null;
    }

    default String asText() {
        throw mismatch("a string");
    }

    default Num asNumber() {
        throw mismatch("a number");
    }

    default boolean asBool() {
        throw mismatch("true or false");
    }

    default List<Value> asList() {
        throw mismatch("a list");
    }

    default SortedMap<String, Value> asMap() {
        throw mismatch("a map");
    }

    default HclError mismatch(String wanted) {
        String found = this instanceof Text(String text) ? Problems.quote(text) : kindName();
        return HclError.of("expected " + wanted + ", but this is " + found);
    }

    static Value ofNull() {
        return new Null();
    }

    static Value of(String text) {
        return new Text(text);
    }

    static Value of(boolean truth) {
        return new Bool(truth);
    }

    static Value of(long number) {
        return new Num(BigDecimal.valueOf(number));
    }

    record Null() implements Value {
        @Override
        public String kindName() {
            return "null";
        }
    }

    record Bool(boolean truth) implements Value {
        @Override
        public String kindName() {
            return "a bool";
        }

        @Override
        public String asText() {
            return Boolean.toString(truth);
        }

        @Override
        public boolean asBool() {
            return truth;
        }
    }

    /** A string, which HCL keeps in Unicode's composed form. */
    record Text(String text) implements Value {
        private static final char FIRST_COMBINING_MARK = 0x300;
        private static final int LONGEST_RUN_OF_MARKS = 30;

        public Text {
            HclLimits.requireSize(text.length());
            text = isWorthComposing(text) ? Normalizer.normalize(text, Normalizer.Form.NFC) : text;
        }

        /** Composing is quadratic in a run of marks, and no script has runs longer than Unicode's stream-safe 30. */
        private static boolean isWorthComposing(String text) {
            boolean beyondLatin = false;
            int run = 0;
            for (int at = 0; at < text.length() && run <= LONGEST_RUN_OF_MARKS; ) {
                int point = text.codePointAt(at);
                at += Character.charCount(point);
                beyondLatin |= point >= FIRST_COMBINING_MARK;
                run = point >= FIRST_COMBINING_MARK && isMark(point) ? run + 1 : 0;
            }
            return beyondLatin && run <= LONGEST_RUN_OF_MARKS;
        }

        private static boolean isMark(int point) {
            int type = Character.getType(point);
            return type == Character.NON_SPACING_MARK || type == Character.COMBINING_SPACING_MARK;
        }

        @Override
        public String kindName() {
            return "a string";
        }

        @Override
        public long size() {
            return (long) HclLimits.ITEM_SIZE + text.length();
        }

        @Override
        public String asText() {
            return text;
        }

        @Override
        public Num asNumber() {
            return Num.parse(text).orElseThrow(() -> mismatch("a number"));
        }

        @Override
        public boolean asBool() {
            return switch (text) {
                case "true", "1" -> true;
                case "false", "0" -> false;
                default -> throw mismatch("true or false");
            };
        }
    }
}
