(** Lemma 3: two Transformers side by side.

    Affine maps go on a diagonal ([beside], in vocabulary/Beside.v). Every head of both attention
    layers is kept, and extended with zeros, so that it reads and writes only its own rows.

    Stated in statements/minimax/Lemma03.v. *)

From Coq Require Import Reals List Lra Lia FunctionalExtensionality.
From Lemmaformer Require Import Model Sums Blocks Stacking Attending.
From Lemmaformer Require Export Parallel.
Import ListNotations.
Open Scope R_scope.

(** * Blocks *)

Theorem lemma_3_blocks_holds : lemma_3_blocks.
Proof.
  intros a b a' b' B B' H H' E F. split; [|split].
  - intros Z X Y. now apply run_beside.
  - unfold F. auto using beside_maps, depth_beside, width_beside.
  - intros c c' Hc Hc'. apply beside_le; eauto using block_le_weaken, Rmax_l, Rmax_r.
Qed.

(** * Attention *)

Theorem lemma_3_attention_holds : lemma_3_attention.
Proof.
  intros n A A' F. split; [apply run_beside_attention|]. repeat split; [apply heads_beside|].
  intros c c' Hc H H'. pose proof (Rmax_l c c'). pose proof (Rmax_r c c').
  apply beside_attention_le; [lra | |]; eapply bounded_by_weaken; eassumption.
Qed.

(** * Lists of stages *)

Definition same_depths (l l' : list (attention * block)) : Prop :=
  map depth (map snd l) = map depth (map snd l').

Lemma same_depths_induction (P : list (attention * block) -> list (attention * block) -> Prop) :
  P [] [] ->
  (forall A B A' B' l l', depth B = depth B' -> P l l' -> P ((A, B) :: l) ((A', B') :: l')) ->
  forall l l', same_depths l l' -> P l l'.
Proof.
  intros H0 HS l. induction l as [|[A B] l IH]; intros [|[A' B'] l']; try easy.
  intros E. apply HS; [exact (f_equal (hd O) E) | apply IH, (f_equal (@tl _) E)].
Qed.

Lemma beside_stages_fit a b a' b' l l' : same_depths l l' ->
  stages_fit a l b -> stages_fit a' l' b' -> stages_fit (a + a') (beside_stages l l') (b + b').
Proof.
  intros E. revert l l' E a a'. refine (same_depths_induction _ _ _); [simpl; congruence|].
  intros A B A' B' l l' E IH a a' (<- & HB & H) (<- & HB' & H'). repeat split; [|now apply IH].
  now apply (beside_maps _ (outputs (final B)) _ (outputs (final B'))).
Qed.

Lemma run_beside_stages n a b a' b' l l' Z X Y : same_depths l l' ->
  stages_fit a l b -> stages_fit a' l' b' -> stacked a a' Z X Y ->
  stacked b b' (run_stages n (beside_stages l l') Z) (run_stages n l X) (run_stages n l' Y).
Proof.
  intros E. revert l l' E a a' Z X Y. refine (same_depths_induction _ _ _).
  - now intros a a' Z X Y -> ->.
  - intros A B A' B' l l' E IH a a' Z X Y (<- & HB & H) (<- & HB' & H') HZ.
    apply (IH _ _ _ _ _ H H'), (run_beside (rows A) _ (rows A')); try easy.
    now apply run_beside_attention.
Qed.

Lemma beside_stages_blocks (P : block -> block -> block -> Prop) l l' : same_depths l l' ->
  (forall B B', depth B = depth B' -> P (beside B B') B B') ->
  placewise P (map snd (beside_stages l l')) (map snd l) (map snd l').
Proof. intros E H. revert l l' E. refine (same_depths_induction _ _ _); simpl; auto. Qed.

Lemma beside_stages_attentions (P : attention -> attention -> attention -> Prop) l l' :
  same_depths l l' -> (forall A A', P (beside_attention A A') A A') ->
  placewise P (map fst (beside_stages l l')) (map fst l) (map fst l').
Proof. intros E H. revert l l' E. refine (same_depths_induction _ _ _); simpl; auto. Qed.

Lemma placewise_map {A B : Type} (f : A -> B) P r l l' :
  placewise (fun z x y => P (f z) (f x) (f y)) r l l' -> placewise P (map f r) (map f l) (map f l').
Proof. revert l l'. induction r; intros [|x l] [|y l']; simpl; intuition. Qed.

Lemma placewise_Forall {A : Type} (P : A -> Prop) r l l' :
  placewise (fun z x y => P x -> P y -> P z) r l l' -> Forall P l -> Forall P l' -> Forall P r.
Proof.
  revert l l'. induction r as [|z r IH]; intros [|x l] [|y l']; try easy.
  rewrite !Forall_cons_iff. simpl. intuition eauto.
Qed.

(** * Transformers *)

Section Transformers.
  Variables T T' : transformer.
  Hypothesis depths : map depth (blocks T) = map depth (blocks T').
  Let F := beside_transformer T T'.

  Let first_depths : depth (first_block T) = depth (first_block T') := f_equal (hd O) depths.
  Let later_depths : same_depths (stages T) (stages T') := f_equal (@tl _) depths.

  Lemma beside_blocks (P : block -> block -> block -> Prop) :
    (forall B B', depth B = depth B' -> P (beside B B') B B') ->
    placewise P (blocks F) (blocks T) (blocks T').
  Proof. intros H. split; [now apply H | now apply beside_stages_blocks]. Qed.

  Lemma embed_beside Z X Y : stacked (d_in T) (d_in T') Z X Y ->
    stacked (d_0 T) (d_0 T') (embed F Z) (embed T X) (embed T' Y).
  Proof.
    intros [HX HY]. split; intros i j Hi; unfold embed, product; simpl; unfold on_top.
    all: index_cases; rewrite Sum_append, Sum_zeros, ?Rplus_0_l, ?Rplus_0_r.
    - f_equal. apply Sum_ext. intros. now rewrite HX.
    - rewrite Nat.add_comm, Nat.add_sub. f_equal. apply Sum_ext. intros. now rewrite <- HY.
  Qed.

  Lemma beside_transforms a b a' b' n :
    transforms a b n T -> transforms a' b' n T' -> transforms (a + a') (b + b') n F.
  Proof.
    intros (<- & <- & HB & H) (_ & <- & HB' & H'). repeat split; [|now apply beside_stages_fit].
    now eapply beside_maps.
  Qed.

  Lemma run_beside_transformer a b a' b' n Z X Y : transforms a b n T -> transforms a' b' n T' ->
    stacked a a' Z X Y -> stacked b b' (run F Z) (run T X) (run T' Y).
  Proof.
    intros (<- & <- & HB & H) (En & <- & HB' & H') HZ%embed_beside. unfold run. rewrite En.
    eapply run_beside_stages; eauto. now apply (run_beside (d_0 T) _ (d_0 T')).
  Qed.

  Lemma beside_EB_le c : 0 <= c -> tokens T = tokens T' ->
    bounded_by (weights_EB T) c -> bounded_by (weights_EB T') c -> bounded_by (weights_EB F) c.
  Proof.
    unfold weights_EB. rewrite !bounded_by_app, !bounded_by_entries.
    intros Hc En [HW HB] [HW' HB']. split; intros i j; simpl; intros Hi Hj.
    - unfold on_top, append, zeros. index_cases; rewrite ?Rabs_R0; auto. apply HW'; lia.
    - unfold on_top. index_cases; auto. apply HB'; lia.
  Qed.

  Lemma beside_FF_le c :
    bounded_by (weights_FF T) c -> bounded_by (weights_FF T') c -> bounded_by (weights_FF F) c.
  Proof.
    unfold weights_FF. rewrite !bounded_by_flat_map. apply placewise_Forall, beside_blocks.
    intros B B'. apply beside_le.
  Qed.

  Lemma beside_SA_le c : 0 <= c ->
    bounded_by (weights_SA T) c -> bounded_by (weights_SA T') c -> bounded_by (weights_SA F) c.
  Proof.
    intros Hc. unfold weights_SA. rewrite !bounded_by_flat_map.
    apply placewise_Forall, beside_stages_attentions; trivial.
    intros A A'. now apply beside_attention_le.
  Qed.
End Transformers.

Theorem lemma_3_transformers_holds : lemma_3_transformers.
Proof.
  intros a b a' b' n T T' H H' E F. split; [|split; [split; [|split; [|split]]|]].
  - intros Z X Y. now apply (run_beside_transformer T T' E a b a' b' n).
  - now apply beside_transforms.
  - apply placewise_map, beside_blocks; [easy|].
    split; [now apply depth_beside | now apply width_beside].
  - apply placewise_map, beside_stages_attentions; [exact (f_equal (@tl _) E)|].
    intros A A'. now rewrite heads_beside.
  - do 2 (split; [easy|]). apply (placewise_map _ _ (blocks F) (blocks T) (blocks T')).
    now apply beside_blocks.
  - intros part Hpart c c' Hc HT HT'. assert (0 <= Rmax c c') by (pose proof (Rmax_l c c'); lra).
    apply (bounded_by_weaken _ _ (Rmax c c')) in HT, HT'; auto using Rmax_l, Rmax_r.
    destruct Hpart as [<-|[<-|[<-|[]]]].
    + apply beside_EB_le; trivial. now destruct H as [-> _], H' as [-> _].
    + now apply beside_FF_le.
    + now apply beside_SA_le.
Qed.
