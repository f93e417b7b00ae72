/** What {@code steppe doctor} finds, and the judgements that the command and the scheduler share. */
@NullMarked
package dev.steppe.model.protocol.doctor;

import org.jspecify.annotations.NullMarked;
