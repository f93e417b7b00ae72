/** The functions of Sprig 3.2, which templates call with the prefix {@code sprig_}. */
@NullMarked
package dev.steppe.gotemplate.sprig;

import org.jspecify.annotations.NullMarked;
