(** Attention layers and whole Transformers: their shapes and their weight bounds. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums Blocks.
From Lemmaformer Require Export Networks.
Import ListNotations.
Open Scope R_scope.

Definition head_le (m k : nat) (c : R) (h : attention_head) : Prop :=
  mat_le m k (W_O h) c /\ mat_le k m (W_V h) c /\ mat_le k m (W_K h) c /\ mat_le k m (W_Q h) c.

Lemma attention_le_heads A c :
  attention_le A c <-> Forall (head_le (rows A) (head_size A) c) (heads A).
Proof.
  unfold attention_le, attention_weights. rewrite bounded_by_flat_map.
  split; apply Forall_impl; intros h; unfold head_weights.
  all: now rewrite !bounded_by_app, !bounded_by_entries.
Qed.

Lemma zero_matrix_le r k c : 0 <= c -> mat_le r k zero_matrix c.
Proof. intros Hc i j _ _. unfold zero_matrix. now rewrite Rabs_R0. Qed.

Lemma product_zero_matrix k X i j : product k zero_matrix X i j = 0.
Proof. apply Sum_zero. intros. apply Rmult_0_l. Qed.

(** A head without keys takes the plain mean of its values. *)
Lemma run_uniform_head n m k O V Q X i j :
  run_head n m k (Head O V zero_matrix Q) X i j =
  Sum k (fun s => O i s * (Sum n (product m V X s) / INR n)).
Proof.
  apply Sum_ext. intros s _. simpl. f_equal. unfold Rdiv. rewrite <- Sum_scale_right.
  apply Sum_ext. intros t Ht. f_equal. apply softmax_uniform; [easy|]. intros u _.
  apply Sum_zero. intros. unfold transpose. rewrite product_zero_matrix. apply Rmult_0_l.
Qed.
