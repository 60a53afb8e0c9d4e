---
schema: olm.package
name: skeg
description: Installs a Helm chart for each Website, and repairs drift
defaultChannel: stable
icon:
  base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjM5NWIiLz48cGF0aCBkPSJNOCAxNGg0OGMtMiA2LTYgOS0xMiA5SDE3Yy01IDAtOC0zLTktOXoiIGZpbGw9IiNmZmYiLz48cGF0aCBkPSJNMjIgMjZoMTljLTEgMTAgMSAxOSA3IDI3LTE0LTItMjMtMTItMjYtMjd6IiBmaWxsPSIjNGZkMWM1Ii8+PC9zdmc+
  mediatype: image/svg+xml
---
schema: olm.channel
package: skeg
name: stable
entries:
  - name: skeg.v0.1.0
    skipRange: <0.1.0
  - name: skeg.v0.2.0
    replaces: skeg.v0.1.0
    skipRange: <0.2.0
  - name: skeg.v0.3.0
    replaces: skeg.v0.2.0
    skipRange: <0.3.0
