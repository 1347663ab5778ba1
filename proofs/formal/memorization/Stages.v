(** The shape that the networks of Lemmas 7, 14 and 20 share: after a first block, n stages with
    one and the same attention layer. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums Blocks Tables Attending.
From Lemmaformer Require Export StageSizes.
Import ListNotations.
Open Scope R_scope.

(** A number of either sign passes a ReLU in two halves. *)
Lemma hinge_halves z : hinge z - hinge (- z) = z.
Proof. name_hinges. lra. Qed.

Lemma run_more_stages n l l' X : run_stages n (l ++ l') X = run_stages n l' (run_stages n l X).
Proof. revert X. induction l as [|[A B] l IH]; simpl; auto. Qed.

(** What each middle stage keeps true is true before the last. *)
Lemma run_repeated n A middle last (I : nat -> mat -> Prop) X : I O X ->
  (forall l Y, I l Y -> I (S l) (run_block (middle l) (run_attention n A Y))) ->
  exists Y, I (n - 1)%nat Y /\
    run_stages n (repeated n A middle last) X = run_block last (run_attention n A Y).
Proof.
  intros start step. unfold repeated. rewrite run_more_stages. eexists. split; [|reflexivity].
  induction (n - 1)%nat as [|k IH]; [easy|]. rewrite seq_S, map_app, run_more_stages.
  now apply step.
Qed.

Lemma repeated_size d m n W B first A middle last s_first s_middle s_last :
  (1 <= n)%nat -> rows A = m -> maps d m first /\ sized first s_first ->
  (forall l, maps m m (middle l) /\ sized (middle l) s_middle) -> maps m 1 last /\
    sized last s_last ->
  has_size d m n s_first (length (heads A), head_size A) s_middle s_last
    (Transformer n d d W B first (repeated n A middle last)).
Proof.
  intros Hn HA [[fits out] Hfirst] Hmiddle [[fits' out'] Hlast].
  destruct n as [|n]; [lia|]. unfold has_size, transforms, repeated, attention_sizes.
  unfold dimension_vector, attentions, blocks.
  cbn [tokens d_in d_0 first_block stages map repeat app].
  rewrite out. replace (S n - 1)%nat with n by lia. generalize (seq_length n 0).
  generalize (seq 0 n). intros ls <-. clear Hn.
  repeat split; [easy | | do 3 f_equal | constructor; [easy|] |].
  all: induction ls as [|l ls IH]; cbn [map app length repeat fst snd stages_fit].
  all: try destruct (Hmiddle l) as [[? E] ?]; rewrite ?E; auto; congruence.
Qed.

Lemma repeated_weights d n W B first A middle last B_FF B_SA :
  block_le first B_FF -> (forall l, (S l < n)%nat -> block_le (middle l) B_FF) ->
  block_le last B_FF -> attention_le A B_SA ->
  weights_within (Transformer n d d W B first (repeated n A middle last)) B_FF B_SA.
Proof.
  intros Hfirst Hmiddle Hlast HA. split; apply bounded_by_flat_map; [apply Forall_cons; [easy|]|].
  all: apply Forall_map, Forall_app; split; [|now apply Forall_cons].
  all: apply Forall_map, Forall_forall; intros l Hl%in_seq.
  - apply Hmiddle. lia.
  - exact HA.
Qed.

Lemma weights_within_weaken T a b a' b' :
  weights_within T a b -> a <= a' -> b <= b' -> weights_within T a' b'.
Proof. intros [] ? ?. split; eapply bounded_by_weaken; eauto. Qed.
