package dev.steppe.model.device;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A property of a device, in Nomad's JSON: one of three values, and a unit if it is a number. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record DeviceAttribute(
        @JsonProperty("Int") @Nullable Long whole,
        @JsonProperty("Float") @Nullable Double fraction,

        @JsonProperty("String") @JsonInclude(JsonInclude.Include.NON_EMPTY)
        String string,

        String unit) {

    public static DeviceAttribute ofText(String text) {
        return new DeviceAttribute(null, null, text, "");
    }

    /** A number if the text is one with a known unit, such as {@code 16 GiB}; else the text. */
    public static DeviceAttribute parse(String text) {
        Quantity quantity = Quantity.parse(text);
        if (quantity == null) {
            return ofText(text);
        }
        BigDecimal number = quantity.number();
        return number.stripTrailingZeros().scale() <= 0
                ? new DeviceAttribute(number.longValue(), null, "", quantity.unit())
                : new DeviceAttribute(null, number.doubleValue(), "", quantity.unit());
    }

    /** As a rule compares it, and as people read it. */
    public String text() {
        if (whole != null) {
            return (whole + " " + unit).strip();
        }
        return fraction == null ? string : (BigDecimal.valueOf(fraction).toPlainString() + " " + unit).strip();
    }
}
