// Package ship tests what a release consists of: the images, config/, the OLM bundle and catalog,
// and the archives. The tests need Linux, because they run the image under bubblewrap.
package ship
