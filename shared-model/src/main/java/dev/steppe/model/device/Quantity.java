package dev.steppe.model.device;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A number with a unit of size, rate, frequency or power, such as {@code 1.5 GiB}. */
public record Quantity(BigDecimal number, String unit) {
    public static final Pattern SHAPE = Pattern.compile("\\s*(-?\\d{1,18}(?:\\.\\d{1,18})?)\\s*([A-Za-z/]{1,8})\\s*");

    private static final Map<String, Scale> UNITS = scales();

    private record Scale(String base, BigDecimal factor) {}

    public static Set<String> units() {
        return UNITS.keySet();
    }

    public static @Nullable Quantity parse(String text) {
        Matcher parts = SHAPE.matcher(text);
        return parts.matches() && UNITS.containsKey(parts.group(2))
                ? new Quantity(new BigDecimal(parts.group(1)), parts.group(2))
                : null;
    }

    public boolean isComparableTo(Quantity other) {
        return scale().base().equals(other.scale().base());
    }

    /** The number of base units, spelt the same way for equal quantities. */
    public String inBaseUnit() {
        return number.multiply(scale().factor()).stripTrailingZeros().toPlainString();
    }

    private Scale scale() {
        return Objects.requireNonNull(UNITS.get(unit));
    }

    private static Map<String, Scale> scales() {
        Map<String, Scale> units = new TreeMap<>();
        for (String base : List.of("B", "B/s")) {
            for (int power = 1; power <= 6; power++) {
                char prefix = "KMGTPE".charAt(power - 1);
                units.put(prefix + "i" + base, new Scale(base, BigDecimal.TWO.pow(10 * power)));
                units.put(prefix + base, new Scale(base, BigDecimal.TEN.pow(3 * power)));
            }
            units.put("k" + base, new Scale(base, BigDecimal.TEN.pow(3)));
        }
        Map.of("mW", -3, "W", 0, "kW", 3, "MW", 6, "GW", 9, "MHz", 6, "GHz", 9)
                .forEach((unit, power) -> units.put(
                        unit, new Scale(unit.endsWith("W") ? "W" : "Hz", BigDecimal.ONE.scaleByPowerOfTen(power))));
        return Collections.unmodifiableMap(units);
    }
}
