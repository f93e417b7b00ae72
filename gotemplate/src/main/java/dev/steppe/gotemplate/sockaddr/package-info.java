/** The small template language of {@code sockaddr}, which picks among a node's addresses. */
@NullMarked
package dev.steppe.gotemplate.sockaddr;

import org.jspecify.annotations.NullMarked;
