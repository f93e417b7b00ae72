package dev.steppe.model;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Generates {@code XBuilder} for a record {@code X}, whose {@code With} interface gives it copy methods. */
@RecordBuilder.Template(
        options = @RecordBuilder.Options(addClassRetainedGenerated = true, inheritComponentAnnotations = false))
@Retention(RetentionPolicy.SOURCE)
@Target(ElementType.TYPE)
public @interface Withers {}
