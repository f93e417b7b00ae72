package dev.steppe.model.version;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a record component, an enum constant or a table's row type that older releases cannot read, or would drop. A
 * cluster stores it only from the given feature version on. A component that is null, empty, zero or false counts as
 * unused.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.RECORD_COMPONENT, ElementType.FIELD, ElementType.TYPE})
public @interface SinceFeatureVersion {
    int value();
}
