/** How records look as JSON, and how JSON from users becomes records. */
@NullMarked
package dev.steppe.model.json;

import org.jspecify.annotations.NullMarked;
