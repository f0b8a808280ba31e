/* A signal that ends the program does so at once, and as that signal, but first removes unfinished
 * files and the progress bar. */
#pragma once

void interrupt_catch(void);
/* For at most two paths, each of which must last until the program ends. An empty one is no file.
 */
void interrupt_remove(const char *path);
