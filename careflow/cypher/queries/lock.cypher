// Never committed. The uniqueness constraint makes anyone else who asks for this name wait.
CREATE (:CareflowLock {name: $dataset})
