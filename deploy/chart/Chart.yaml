apiVersion: v2
name: tagtrail
description: A dashboard for the health of Flux CD image automation
type: application
version: 0.1.0
appVersion: 0.1.0
