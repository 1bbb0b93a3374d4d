// Package page is the service's page: its files, and a scan laid out for a person to read.
package page

import (
	"embed"
	"net/http"
)

// Policy is the content security policy. It lets the page load only its own
// files, and makes the browser refuse any string that is assigned as markup.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var files embed.FS

// Files serves / and /static/.
func Files() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if name == "/" {
			name = "/static/index.html"
		}
		http.ServeFileFS(w, r, files, name)
	}
}
